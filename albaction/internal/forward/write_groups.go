package forward

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/noclobber/noclobber/internal/jsonedit"
)

// styleOf is the layout of one of the action's objects, with the key case of a known member.
func styleOf(object jsonedit.Value, known jsonedit.Member) jsonedit.Style {
	style := jsonedit.StyleOf(object)
	style.Pascal = jsonedit.IsPascal(known.Key)
	return style
}

// withList returns the same action, written with a targetGroups array.
func (a *Action) withList() (Action, error) {
	if a.list.IsSet() {
		return *a, nil
	}
	if a.config.IsSet() {
		emptyList := styleOf(a.root, a.config).Field("targetGroups", "[]")
		return Parse(a.Key, jsonedit.Set(a.Text, a.config.Value, a.list, emptyList))
	}
	if a.config.Exists() {
		// A null forwardConfig beside the short form would become a repeated key.
		withoutNull, err := Parse(a.Key, jsonedit.Delete(a.Text, a.root, a.config))
		if err != nil {
			return Action{}, err
		}
		return withoutNull.withList()
	}

	return Parse(a.Key, a.expandShortForm())
}

// expandShortForm moves the members of the short form into the only group of a forwardConfig.
func (a *Action) expandShortForm() string {
	var fields []jsonedit.Field
	for _, member := range a.shortForm {
		fields = append(fields, jsonedit.Field{Key: member.Key.Raw, Raw: member.Raw})
	}
	style := styleOf(a.root, a.shortForm[0]).Inline()
	config := style.Object(style.Field("targetGroups", "["+style.Object(fields...)+"]"))

	// Deleting the later member moves no offset of the earlier one.
	inOrder := slices.SortedFunc(slices.Values(a.shortForm), func(x, y jsonedit.Member) int { return x.Start - y.Start })
	text := a.Text
	if len(inOrder) > 1 {
		text = jsonedit.Delete(text, a.root, inOrder[1])
	}
	return jsonedit.ReplaceMember(text, inOrder[0], style.Field("forwardConfig", config))
}

// writeGroups appends and removes groups in such a way that one exactly undoes the other.
func (a *Action) writeGroups(changes []groupChange, added []Target) string {
	// The groups from tailStart on are all removed. They go with the comma
	// before them, and any other removed group with the comma after it.
	tailStart := len(changes)
	for tailStart > 0 && changes[tailStart-1].kind == remove {
		tailStart--
	}

	w := jsonedit.Writer{Source: a.Text}
	for i, change := range changes[:tailStart] {
		switch change.kind {
		case remove:
			w.Replace(a.Groups[i].object.Start, a.Groups[i+1].object.Start, "")
		case setWeight:
			a.writeWeight(&w, &a.Groups[i], change.weight)
		case keep:
		}
	}
	if len(added) > 0 || tailStart < len(changes) {
		a.replaceTail(&w, tailStart, added)
	}
	return w.Finish()
}

func (a *Action) writeWeight(w *jsonedit.Writer, group *Group, weight int32) {
	if group.HasWeight() && group.Weight == weight {
		return
	}
	if group.weight.Exists() {
		w.ReplaceInt(group.weight, weight)
		return
	}
	layout := a.layoutOf(group.object)
	w.Append(group.object, layout.weightField(weight).Field)
}

// replaceTail puts the added groups in place of the groups from tailStart on.
func (a *Action) replaceTail(w *jsonedit.Writer, tailStart int, added []Target) {
	from := a.list.Start + len("[")
	to := from
	if len(a.Groups) > 0 {
		from = a.Groups[0].object.Start
		to = a.Groups[len(a.Groups)-1].object.End()
	}
	var elements []string
	if tailStart > 0 {
		from = a.Groups[tailStart-1].object.End()
		elements = append(elements, "") // This gives a comma after the last group that stays.
	}
	layout := a.layoutOf(a.modelGroup())
	for _, target := range added {
		elements = append(elements, layout.group(target))
	}
	w.Replace(from, to, strings.Join(elements, jsonedit.StyleOf(a.list.Value).Comma))
}

// modelGroup is the group whose layout new groups copy: the last one that has
// a port, or else the last one. It is absent in an empty list.
func (a *Action) modelGroup() jsonedit.Value {
	for _, group := range slices.Backward(a.Groups) {
		if group.Service != "" {
			return group.object
		}
	}
	if len(a.Groups) == 0 {
		return jsonedit.Value{}
	}
	return a.Groups[len(a.Groups)-1].object
}

// A groupLayout is the spelling, order and spacing of a model group's members.
type groupLayout struct {
	style jsonedit.Style
	model groupMembers
}

type groupMembers struct{ service, port, weight, arn, name jsonedit.Member }

func (a *Action) layoutOf(object jsonedit.Value) groupLayout {
	members := object.Members()
	model := groupMembers{
		service: jsonedit.Find(members, "serviceName"),
		port:    jsonedit.Find(members, "servicePort"),
		weight:  jsonedit.Find(members, "weight"),
		arn:     jsonedit.Find(members, "targetGroupARN"),
		name:    jsonedit.Find(members, "targetGroupName"),
	}
	known := cmp.Or(model.service, model.port, model.weight, model.arn, model.name, a.list)
	return groupLayout{style: styleOf(object, known), model: model}
}

// A groupField is a member of a new group, and the model's member of that name.
type groupField struct {
	jsonedit.Field
	model jsonedit.Member
}

func (l *groupLayout) field(name string, model jsonedit.Member, raw string) groupField {
	if model.Exists() {
		return groupField{jsonedit.Field{Key: model.Key.Raw, Raw: raw}, model}
	}
	return groupField{l.style.Field(name, raw), model}
}

func (l *groupLayout) weightField(weight int32) groupField {
	return l.field("weight", l.model.weight, strconv.Itoa(int(weight)))
}

func (l *groupLayout) portField(port intstr.IntOrString) groupField {
	// With no port to copy, keys in Pascal case mean argo-rollouts' style, which quotes it.
	quoted := port.Type == intstr.String || l.model.port.IsString() || (!l.model.port.IsSet() && l.style.Pascal)
	raw := port.String()
	if quoted {
		raw = jsonedit.Encode(raw)
	}
	return l.field("servicePort", l.model.port, raw)
}

// group writes a new group.
func (l *groupLayout) group(target Target) string {
	fields := make([]groupField, 0, 3)
	switch {
	case target.ARN != "":
		fields = append(fields, l.field("targetGroupARN", l.model.arn, jsonedit.Encode(target.ARN)))
	case target.Name != "":
		fields = append(fields, l.field("targetGroupName", l.model.name, jsonedit.Encode(target.Name)))
	default:
		fields = append(fields, l.field("serviceName", l.model.service, jsonedit.Encode(target.Service)), l.portField(target.Port))
	}
	fields = append(fields, l.weightField(target.Weight))

	// The members that the model has take its order. The others keep their places.
	ordered := make([]jsonedit.Field, 0, 3)
	for i := range fields {
		for j := i + 1; j < len(fields); j++ {
			if fields[j].model.Exists() && fields[j].model.Start < fields[i].model.Start {
				fields[i], fields[j] = fields[j], fields[i]
			}
		}
		ordered = append(ordered, fields[i].Field)
	}
	return l.style.Object(ordered...)
}
