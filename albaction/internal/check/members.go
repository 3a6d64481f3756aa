package check

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/jsonedit"
)

// checkActionMembers finds the known members of an action that have no effect where they stand.
func (c *checker) checkActionMembers(key annotationKey, root *layout) {
	c.walkMembers(key, func(action jsonedit.Node) []stray { return strays(action, root, root) })
}

// checkElementMembers does the same for conditions or transforms. layoutOf gives
// nil for an element of an unknown type.
func (c *checker) checkElementMembers(key annotationKey, layoutOf func(index int) *layout) {
	c.walkMembers(key, func(array jsonedit.Node) []stray {
		var found []stray
		index := 0
		for element := array.First(); element.Exists(); element = element.Next() {
			root := layoutOf(index)
			if root != nil {
				found = append(found, inElement(index, strays(element, root, root))...)
			}
			index++
		}
		return found
	})
}

func (c *checker) walkMembers(key annotationKey, find func(jsonedit.Node) []stray) {
	document, err := jsonedit.Open(c.ing.Annotations[key.text])
	if err != nil {
		return // Whoever decoded the annotation has reported this.
	}
	defer document.Close()
	for _, found := range find(document.Root()) {
		c.findings.Add(CodeIgnoredMember, found.pathFrom(key.path()), "%s", found.message)
	}
}

// A stray is a member that has no effect.
type stray struct {
	message string
	// pathFrom extends the path of the value that was searched. A path is built
	// only for a stray, so that a sound annotation costs no allocation for it.
	pathFrom func(*field.Path) *field.Path
}

// strays searches an object that has the layout here, inside one that has the
// layout root. Members that the load balancer controller knows nowhere are the user's own.
func strays(object jsonedit.Node, here, root *layout) []stray {
	if !object.Value().IsObject() {
		return nil
	}
	var found []stray
	var seen [maxMembers]bool
	for member := object.First(); member.Exists(); member = member.Next() {
		if !member.Value().IsSet() {
			continue
		}
		name := member.Key().Text()
		index := here.indexOf(name)
		var message string
		switch {
		case index < 0:
			message = misplacement(name, root)
		case seen[index]:
			message = name + " is written twice, so the first may be lost; keep one"
		default:
			seen[index] = true
			found = append(found, inMember(name, straysInside(member, &here.members[index], root))...)
		}
		if message != "" {
			found = append(found, stray{message, func(path *field.Path) *field.Path { return path.Child(name) }})
		}
	}
	return found
}

// maxMembers is at least the number of members in any one layout.
const maxMembers = 8

// straysInside searches a member's value, which may be an object or an array of them.
func straysInside(value jsonedit.Node, here, root *layout) []stray {
	if !value.Value().IsArray() {
		return strays(value, here, root)
	}
	var found []stray
	index := 0
	for element := value.First(); element.Exists(); element = element.Next() {
		found = append(found, inElement(index, strays(element, here, root))...)
		index++
	}
	return found
}

// misplacement describes a member that is not read where it stands. It is empty for an unknown member.
func misplacement(name string, root *layout) string {
	home := root.homeOf(name)
	if home != nil {
		return fmt.Sprintf("%s is ignored here; move it into %s", name, home.name)
	}
	if typedMembers.indexOf(name) >= 0 {
		return fmt.Sprintf("%s is ignored in %s; remove it, or give it an entry of its own type", name, root.name)
	}
	return ""
}

func inMember(name string, found []stray) []stray {
	for i, inner := range found {
		found[i].pathFrom = func(path *field.Path) *field.Path { return inner.pathFrom(path.Child(name)) }
	}
	return found
}

func inElement(index int, found []stray) []stray {
	for i, inner := range found {
		found[i].pathFrom = func(path *field.Path) *field.Path { return inner.pathFrom(path.Index(index)) }
	}
	return found
}
