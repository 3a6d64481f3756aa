package check

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/finding"
	"github.com/noclobber/noclobber/internal/jsonedit"
)

// checkActionMembers finds the known members of an action that have no effect where they stand.
func (c *checker) checkActionMembers(key annotationKey, root *layout) {
	document, err := jsonedit.Open(c.ing.Annotations[key.text])
	if err != nil {
		return // The code that decoded the annotation has reported this.
	}
	defer document.Close()
	search := memberSearch{findings: &c.findings, key: key, root: root}
	search.inObject(document.Root(), root, make([]step, 0, maxSteps))
}

// checkElementMembers does the same for conditions or transforms. layoutOf gives
// nil for an element of an unknown type.
func (c *checker) checkElementMembers(key annotationKey, layoutOf func(index int) *layout) {
	document, err := jsonedit.Open(c.ing.Annotations[key.text])
	if err != nil {
		return // The code that decoded the annotation has reported this.
	}
	defer document.Close()
	steps := make([]step, 0, maxSteps)
	index := 0
	for element := document.Root().First(); element.Exists(); element = element.Next() {
		search := memberSearch{findings: &c.findings, key: key, root: layoutOf(index)}
		if search.root != nil {
			search.inObject(element, search.root, append(steps, step{index: index}))
		}
		index++
	}
}

// A memberSearch looks for ignored members in one action, condition or transform.
type memberSearch struct {
	findings *finding.List
	key      annotationKey
	// root is the layout of the whole action, condition or transform.
	root *layout
}

// A step leads into a member or, if member is empty, into an element of an array.
// Steps cost less than a field.Path, which is built only for a finding.
type step struct {
	member string
	index  int
}

const (
	// maxMembers is at least the number of members in any one layout.
	maxMembers = 8
	// maxSteps is room for the steps to the innermost member of any layout.
	maxSteps = 8
)

// inObject searches an object that should have the layout expected. A member that
// the load balancer controller reads nowhere is the user's own, and is not searched.
func (s *memberSearch) inObject(object jsonedit.Node, expected *layout, steps []step) {
	if !object.Value().IsObject() {
		return
	}
	var seen [maxMembers]bool
	for member := object.First(); member.Exists(); member = member.Next() {
		if !member.Value().IsSet() {
			continue
		}
		name := member.Key().Text()
		index := expected.indexOf(name)
		switch {
		case index < 0:
			s.reportIfMisplaced(name, steps)
		case seen[index]:
			s.findings.Add(CodeIgnoredMember, s.path(steps).Child(name), "%s is written twice, so the first may be lost; keep one", name)
		default:
			seen[index] = true
			s.inValue(member, &expected.members[index], append(steps, step{member: name}))
		}
	}
}

// inValue searches a member's value, which may be an object or an array of them.
func (s *memberSearch) inValue(value jsonedit.Node, expected *layout, steps []step) {
	if !value.Value().IsArray() {
		s.inObject(value, expected, steps)
		return
	}
	index := 0
	for element := value.First(); element.Exists(); element = element.Next() {
		s.inObject(element, expected, append(steps, step{index: index}))
		index++
	}
}

// reportIfMisplaced takes a member that is not read where it stands.
func (s *memberSearch) reportIfMisplaced(name string, steps []step) {
	home := s.root.homeOf(name)
	if home != nil {
		s.findings.Add(CodeIgnoredMember, s.path(steps).Child(name), "%s is ignored here; move it into %s", name, home.name)
	} else if typedMembers.indexOf(name) >= 0 {
		s.findings.Add(CodeIgnoredMember, s.path(steps).Child(name),
			"%s is ignored in %s; remove it, or give it an entry of its own type", name, s.root.name)
	}
}

func (s *memberSearch) path(steps []step) *field.Path {
	path := s.key.path()
	for _, next := range steps {
		if next.member == "" {
			path = path.Index(next.index)
		} else {
			path = path.Child(next.member)
		}
	}
	return path
}
