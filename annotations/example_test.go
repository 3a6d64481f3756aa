package annotations_test

import (
	"errors"
	"fmt"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/annotations"
)

func ExamplePrefixAnnotations() {
	prefixed, err := annotations.PrefixAnnotations("nginx.ingress.kubernetes.io", map[string]string{
		"canary-by-header":          "X-Preview",
		"metrics.example.org/probe": "on",
	})
	fmt.Println(prefixed, err)
	// Output: map[metrics.example.org/probe:on nginx.ingress.kubernetes.io/canary-by-header:X-Preview] <nil>
}

func ExampleValidate() {
	fmt.Println(annotations.Validate(map[string]string{"Example.ORG/a": ""}) == nil)
	fmt.Println(annotations.Validate(map[string]string{"example.org/example.com/a": ""}) == nil)
	// Output:
	// true
	// false
}

func ExampleInheritable() {
	fmt.Println(annotations.Inheritable("cert-manager.io/issuer"))
	fmt.Println(annotations.Inheritable("external-dns.alpha.kubernetes.io/ttl"))
	// Output:
	// false
	// true
}

func ExampleMerge() {
	// A person set team. The record says that the owner shop set step.
	live := annotations.Metadata{
		Labels: map[string]string{"team": "web", "step": "1"},
		Annotations: map[string]string{
			annotations.RecordKey: `{"labels":{"step":{"hash":"6b86b273ff34fce1","owners":["shop"]}},"version":1}`,
		},
	}

	options := annotations.Options{Owner: "shop"}
	desired := annotations.Metadata{Labels: map[string]string{"done": "yes"}}
	merged, changed, err := annotations.Merge(live, desired, options)

	fmt.Println(merged.Labels, changed, err)
	fmt.Println(merged.Annotations[annotations.RecordKey])
	// Output:
	// map[done:yes team:web] true <nil>
	// {"labels":{"done":{"hash":"8a798890fe938171","owners":["shop"]}},"version":1}
}

func ExampleMerge_notOwned() {
	desired := annotations.Metadata{Labels: map[string]string{"team": "web"}}
	live, _, err := annotations.Merge(annotations.Metadata{}, desired, annotations.Options{Owner: "shop"})
	if err != nil {
		panic(err)
	}

	desired = annotations.Metadata{Labels: map[string]string{"team": "ops"}}
	_, _, err = annotations.Merge(live, desired, annotations.Options{Owner: "billing"})

	fmt.Println(errors.Is(err, annotations.ErrNotOwned))
	var refusal *noclobber.NotOwnedError
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Owner, refusal.Err.Field)
	}
	// Output:
	// true
	// shop metadata.labels[team]
}
