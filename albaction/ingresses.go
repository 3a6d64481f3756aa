package albaction

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
)

// IngressNames returns the ingress or ingresses field of a spec as one list.
// Both, neither, an empty name or a repeat is an error.
func IngressNames(single string, several []string) ([]string, error) {
	path := field.NewPath("ingresses")
	switch {
	case single != "" && len(several) > 0:
		return nil, fault.Join(field.Forbidden(path, "set ingress or ingresses, not both"))
	case single != "":
		return []string{single}, nil
	case len(several) == 0:
		return nil, fault.Join(field.Required(path, "set ingress or ingresses"))
	}
	var errs []error
	seen := make(map[string]bool, len(several))
	for i, name := range several {
		if name == "" {
			errs = append(errs, field.Required(path.Index(i), "name an Ingress, or remove the entry"))
		} else if seen[name] {
			repeat := field.Duplicate(path.Index(i), name)
			repeat.Detail = "list each Ingress once"
			errs = append(errs, repeat)
		}
		seen[name] = true
	}
	if len(errs) > 0 {
		return nil, fault.Join(errs...)
	}
	return slices.Clone(several), nil
}

// EditAll calls edit on every Ingress. It returns those that need a write, in
// order, and the errors of the others beside them. To move traffic, use a
// [Router], which also decides what an error means.
func EditAll(ingresses []*Ingress, edit func(*Ingress) (*Ingress, bool, error)) ([]*Ingress, error) {
	if edit == nil {
		return nil, fault.Join(field.Required(field.NewPath("edit"), "pass a function, not nil"))
	}
	var writes []*Ingress
	var errs []error
	for i, ing := range ingresses {
		if ing == nil {
			errs = append(errs, field.Required(field.NewPath("ingresses").Index(i), "pass an Ingress, not nil"))
			continue
		}
		updated, changed, err := edit(ing)
		if err != nil {
			errs = append(errs, inIngress(ing, err))
		} else if changed && updated != nil {
			writes = append(writes, updated)
		}
	}
	return writes, fault.Join(errs...)
}
