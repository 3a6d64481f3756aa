package owner_test

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
	"github.com/noclobber/noclobber/internal/owner"
	"github.com/noclobber/noclobber/internal/testkit"
)

func ExampleNotOwned() {
	err := owner.NotOwned("blog", field.NewPath("spec"), "it belongs to owner %q", "blog")
	fmt.Println(err, errors.Is(err, annotations.ErrNotOwned))
	// Output: spec: Forbidden: it belongs to owner "blog" true
}

func TestCheckName(t *testing.T) {
	for name, c := range map[string]struct{ owner, want string }{
		"any text":  {`kind/"é"`, "<nil>"},
		"empty":     {"", "owner: Required value: name the owner, such as the rollout"},
		"not UTF-8": {"\xff", `owner: Invalid value: "\xff": use valid UTF-8`},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, c.want, fmt.Sprint(owner.CheckName("owner", c.owner)))
		})
	}
}

func TestTheOtherOwnerSurvivesJoining(t *testing.T) {
	anyName := func(r testkit.Rand) string { return fmt.Sprint("rollout-", r.Int()) }
	testkit.Property(t, "errors.As finds it", anyName, func(fresh func() string) error {
		err := fault.In("Ingress", "store", "shop", errors.New("another cause"), owner.NotOwned(fresh(), field.NewPath("spec"), "taken"))
		var notOwned *noclobber.NotOwnedError
		if !errors.As(err, &notOwned) || !errors.As(err, new(*field.Error)) {
			return fmt.Errorf("a type is lost from: %w", err)
		}
		return testkit.Same(fresh(), notOwned.Owner)
	})
}
