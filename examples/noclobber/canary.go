package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	library "github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/nginx"
)

const canaryAbout = `Usage: noclobber canary --owner NAME --stable SERVICE --canary SERVICE [flags] [FILE...]

Prints the ingress-nginx canary of each Ingress that uses the stable Service,
or of those named with --ingress. With --diff, each is compared with its stable
Ingress. What the check command would find with the canaries is a warning.
`

type canaryJob struct {
	selection
	spec nginx.Canary
}

func canary(flags *flag.FlagSet) job {
	j := &canaryJob{}
	spec := &j.spec
	owner := flags.String("owner", "", "the rollout's `name`, which begins the canary's"+required)
	uid := flags.String("owner-uid", "", "the Rollout's `UID`, to write an owner reference")
	flags.StringVar(&spec.StableService, "stable", "", "the stable `Service`"+required)
	flags.StringVar(&spec.CanaryService, "canary", "", "the canary `Service`"+required)
	numberFlag(flags, &spec.Weight, "weight", "the canary's `weight` (default 0)")
	numberFlag(flags, &spec.WeightTotal, "total", "the `weight` that means all traffic (default 100)")
	flags.StringVar(&spec.Prefix, "prefix", "", "the annotation `prefix` (default "+nginx.DefaultPrefix+")")
	mapFlag(flags, &spec.Annotations, "annotation", "an annotation, which gets the prefix if it has none")
	mapFlag(flags, &spec.Verbatim, "verbatim", "an annotation that is never prefixed")
	mapFlag(flags, &spec.Labels, "label", "a label")
	inherit := flags.Bool("inherit", false, "copy those annotations of the stable Ingress that are safe to copy")
	listFlag(flags, &j.ingresses, "ingress", "the `name` of a stable Ingress")
	asDiff := diffFlag(flags)

	return func(c *console, docs []*document) error {
		spec.Owner = rolloutReference(*owner, types.UID(*uid))
		spec.Inherit = func(string) bool { return *inherit }
		stables, err := j.pick(docs, j.concerns)
		if err != nil {
			return err
		}
		if len(stables) == 0 {
			return fmt.Errorf("%s: no stable Ingress uses the Service %q; check --stable", filesOf(docs), spec.StableService)
		}

		var errs []error
		for _, d := range stables {
			errs = append(errs, j.build(d))
		}
		err = errors.Join(errs...)
		if err != nil {
			return err
		}
		c.warn(joinFindings(j.findings(docs, stables)))
		return c.print(stables, *asDiff)
	}
}

func rolloutReference(name string, uid types.UID) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion:         "argoproj.io/v1alpha1",
		Kind:               "Rollout",
		Name:               name,
		UID:                uid,
		Controller:         ptr.To(true),
		BlockOwnerDeletion: ptr.To(true),
	}
}

// concerns passes over canaries, and over an ALB action that has the stable Service's name.
func (j *canaryJob) concerns(d *document) bool {
	if !ingressType.matches(d) || !ingressUses(d, j.spec.StableService) {
		return false
	}
	ing := peekIngress(d)
	isCanary, _ := strconv.ParseBool(ing.Annotations[cmp.Or(j.spec.Prefix, nginx.DefaultPrefix)+"/canary"])
	usesAction := slices.ContainsFunc(backendsOf(ing), func(backend *networkingv1.IngressServiceBackend) bool {
		return backend.Name == j.spec.StableService && backend.Port.Name == actionPort
	})
	return !isCanary && !usesAction
}

func (j *canaryJob) build(d *document) error {
	stable := &networkingv1.Ingress{}
	err := ingressType.decode(d, stable)
	if err != nil {
		return err
	}
	built, err := nginx.Build(stable, j.spec)
	if err != nil {
		return d.wrap(withRemedies(err, argumentRemedy))
	}
	d.before = stable
	d.after = built
	return nil
}

// findings returns what nginx.Check finds once the new canaries are applied,
// without what it finds in the other Ingresses alone.
func (j *canaryJob) findings(docs, stables []*document) []finding {
	var canaries []*ingressManifest
	replaced := sets.New[indexKey]()
	for _, d := range stables {
		built := d.after.(*networkingv1.Ingress)
		canaries = append(canaries, &ingressManifest{doc: d, object: built.DeepCopy()})
		replaced.Insert(indexKey{built.Namespace, built.Name})
	}
	var others []*ingressManifest
	for _, d := range filter(docs, ingressType.isCurrent) {
		if !replaced.Has(indexKey{d.namespace, d.name}) {
			others = append(others, &ingressManifest{doc: d, object: peekIngress(d)})
		}
	}
	all := slices.Concat(others, canaries)
	shareNamespace(all)

	services := peekServices(docs, j.spec.StableService)
	foundBefore := sets.New[library.Finding]()
	for _, f := range checkNginx(others, j.spec.Prefix, services) {
		foundBefore.Insert(f.Finding)
	}
	findings := checkNginx(all, j.spec.Prefix, services)
	return slices.DeleteFunc(findings, func(f finding) bool { return foundBefore.Has(f.Finding) })
}
