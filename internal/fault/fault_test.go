package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/testkit"
)

var errA, errB = errors.New("a"), errors.New("b")

func TestIn(t *testing.T) {
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"no cause":                  {fault.In("Pod", "n", "p", nil, errors.Join(nil)), "<nil>"},
		"sorted, without repeats":   {fault.In("Pod", "n", "p", errB, errors.Join(errA, errB)), "Pod n/p: a\nPod n/p: b"},
		"an object without a name":  {fault.In("Pod", "", "", errA), "Pod: a"},
		"a cause keeps its object":  {fault.In("Pod", "", "outer", errA, fault.In("Pod", "", "inner", errB)), "Pod inner: b\nPod outer: a"},
		"a wrapper keeps its words": {fault.In("Pod", "", "p", fmt.Errorf("step 3: %w: %w", errA, errB)), "Pod p: step 3: a: b"},
	} {
		t.Run(name, func(t *testing.T) { testkit.Equal(t, c.want, fmt.Sprint(c.err)) })
	}
}

func TestJoinIgnoresOrder(t *testing.T) {
	causes := []error{errA, nil, errB, errors.Join(errB, errors.New("c"))}
	shuffle := func(r testkit.Rand) []error { return testkit.Shuffled(r, causes...) }
	testkit.Property(t, "generated", shuffle, func(fresh func() []error) error {
		return testkit.Same("a\nb\nc", fault.Join(fresh()...).Error())
	})
}

func ExampleMark() {
	err := fault.In("Pod", "", "p", fault.Mark(errA, field.Required(fault.Annotation("k"), "set it")))
	fmt.Println(err)
	fmt.Println(errors.Is(err, errA), errors.As(err, new(*field.Error)))
	// Output:
	// Pod p: metadata.annotations[k]: Required value: set it
	// true true
}
