package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/noclobber/noclobber/albaction"
)

const weightsAbout = `Usage: noclobber weights --stable SERVICE --canary SERVICE --weight N [flags] [FILE...]

Sets the weights on every Ingress, or on those named with --ingress, and prints
all documents. If one Ingress fails, nothing is printed. Findings of the check
command are warnings.
`

func weights(flags *flag.FlagSet) func(*console, []*document) error {
	var (
		owner  albaction.Owner
		split  albaction.Split
		canary albaction.Target
		names  []string
	)
	flags.StringVar(&split.Stable.Service, "stable", "", "the stable `Service`"+required)
	flags.StringVar(&canary.Service, "canary", "", "the canary `Service`"+required)
	numberFlag(flags, &canary.Weight, "weight", "the canary's `weight`"+required)
	numberFlag(flags, &split.Total, "total", "the `sum` of the two weights (default 100)")
	port := flags.String("port", "", "the Services' port, by name or number (default: the action's)")
	listFlag(flags, &split.Actions, "action", "the `name` of an action (default: the stable Service's)")
	listFlag(flags, &names, "ingress", "the `name` of an Ingress to edit (default: all)")
	flags.StringVar(&owner.Name, "owner", "", "the `name` to record as the owner (default: the stable Service's)")
	flags.StringVar(&owner.Prefix, "prefix", "", "the annotation `prefix` (default alb.ingress.kubernetes.io)")
	flags.BoolVar(&split.Overwrite, "overwrite", false, "replace an action or a record that cannot be read or merged")
	diff := diffFlag(flags)

	return func(c *console, docs []*document) error {
		owner.Name = cmp.Or(owner.Name, split.Stable.Service)
		split.Stable.Port, canary.Port = intstr.Parse(*port), intstr.Parse(*port)
		split.Others = []albaction.Target{canary}
		found, known, err := albInput(docs, names)
		if err != nil {
			return err
		}
		var errs []error
		for _, d := range found {
			updated, _, err := owner.SetWeights(d.ingress(), split)
			d.after = updated
			errs = append(errs, d.wrap(err))
			for _, finding := range findings(d, updated, known) {
				fmt.Fprintln(c.stderr, "warning:", finding)
			}
		}
		if err := errors.Join(errs...); err != nil {
			return err
		}
		return c.print(docs, *diff)
	}
}

const checkAbout = `Usage: noclobber check [flags] [FILE...]

Lists what AWS or its load balancer controller would refuse or silently ignore
in the Ingresses, and fails if there is anything. Include all of a namespace's
Services in the input, or none.
`

func check(flags *flag.FlagSet) func(*console, []*document) error {
	var names []string
	listFlag(flags, &names, "ingress", "the `name` of an Ingress to check (default: all)")

	return func(c *console, docs []*document) error {
		found, known, err := albInput(docs, names)
		if err != nil {
			return err
		}
		var errs []error
		for _, d := range found {
			errs = append(errs, findings(d, d.ingress(), known)...)
		}
		if len(errs) == 0 {
			fmt.Fprintf(&c.out, "Ingresses checked: %d. No findings.\n", len(found))
		}
		return errors.Join(errs...)
	}
}

func albInput(docs []*document, names []string) (found []*document, known []*corev1.Service, err error) {
	found, err = ingresses(docs, names)
	for _, d := range filter(docs, serviceType.isCurrent) {
		service := &corev1.Service{}
		d.peek(service)
		known = append(known, service)
	}
	return found, known, err
}

func (d *document) ingress() *albaction.Ingress { return d.before.(*albaction.Ingress) }

// ingresses decodes those of the given names, or all of them if there are no names.
func ingresses(docs []*document, names []string) ([]*document, error) {
	errs := []error{requireManifests(docs)}
	found := filter(docs, ingressType.matches)
	if len(names) > 0 {
		var err error
		found, err = selectNamed(docs, ingressType.matches, "Ingress", names)
		errs = append(errs, err)
	} else if len(found) == 0 {
		errs = append(errs, fmt.Errorf("%s: no Ingress found", filesOf(docs)))
	}
	for _, d := range found {
		d.before = &albaction.Ingress{}
		errs = append(errs, ingressType.decode(d, d.before))
	}
	err := errors.Join(errs...)
	if err != nil {
		return nil, err
	}
	return found, nil
}

func findings(d *document, ing *albaction.Ingress, known []*corev1.Service) (list []error) {
	// Input that has no Service of this namespace does not show that one is missing.
	if !slices.ContainsFunc(known, func(s *corev1.Service) bool { return sameNamespace(s.Namespace, d.namespace) }) {
		known = nil
	}
	for _, f := range albaction.Check(ing, known...) {
		list = append(list, d.wrap(fmt.Errorf("%s: %s: %s: %s", d.object(), f.Code, f.Path, f.Message)))
	}
	return list
}
