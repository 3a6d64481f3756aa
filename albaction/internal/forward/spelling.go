package forward

import (
	"strconv"

	"github.com/noclobber/noclobber/internal/jsonedit"
)

// A spelling says how a user gave one group all traffic. It is the weight as it
// was written, or one of these. Records store it, so the values are a format.
const (
	spelledNull       = "null"
	spelledUnweighted = "unweighted"
	spelledShortForm  = "short-form"
)

// IsSpelling reports whether text is empty, or could come from [Action.SpellingOf].
func IsSpelling(text string) bool {
	if text == "" || needsLoneGroup(text) {
		return true
	}
	weight, err := strconv.ParseInt(text, 10, 32)
	return err == nil && weight > 0 && text == strconv.FormatInt(weight, 10)
}

func needsLoneGroup(spelling string) bool {
	return spelling == spelledNull || spelling == spelledUnweighted || spelling == spelledShortForm
}

// soleGroup returns the backend's group if no other group takes traffic.
func (a *Action) soleGroup(backend Backend) *Group {
	for i := range a.Groups {
		if a.Groups[i].Backend != backend && a.Groups[i].TakesTraffic() {
			return nil
		}
	}
	return a.find(backend)
}

// SpellingOf says how the action gives a backend all traffic. It is empty if
// the backend does not get all traffic.
func (a *Action) SpellingOf(backend Backend) string {
	group := a.soleGroup(backend)
	switch {
	case group == nil:
		return ""
	case len(a.shortForm) > 0:
		return spelledShortForm
	case !group.weight.Exists():
		return spelledUnweighted
	case group.HasWeight() && group.Weight <= 0:
		return ""
	default:
		return group.weight.Raw
	}
}

// Respell returns an action's text with the backend's weight in an earlier
// spelling. It changes nothing where that would make a difference to traffic.
func Respell(key, text string, backend Backend, spelling string) (string, error) {
	action, err := Parse(key, text)
	if err != nil {
		return "", err
	}
	group := action.soleGroup(backend)
	if spelling == "" || group == nil || !group.weight.Exists() {
		return text, nil
	}
	if needsLoneGroup(spelling) && len(action.Groups) > 1 {
		return text, nil
	}
	if spelling != spelledUnweighted && spelling != spelledShortForm {
		return jsonedit.Replace(text, group.weight, spelling), nil
	}

	var weight jsonedit.Member
	var otherMembers []jsonedit.Member
	for _, member := range group.object.Members() {
		if member.Value == group.weight {
			weight = member
		} else {
			otherMembers = append(otherMembers, member)
		}
	}
	shortFormHoldsAll := group.Service == "" && len(otherMembers) == 1 && len(action.config.Members()) == 1
	if spelling == spelledShortForm && shortFormHoldsAll {
		shortForm := jsonedit.Field{Key: otherMembers[0].Key.Raw, Raw: otherMembers[0].Raw}
		return jsonedit.ReplaceMember(text, action.config, shortForm), nil
	}
	return jsonedit.Delete(text, group.object, weight), nil
}
