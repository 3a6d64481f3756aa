package sizelimit_test

import (
	"fmt"
	"strings"
	"testing"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/noclobber/noclobber/internal/sizelimit"
	"github.com/noclobber/noclobber/internal/testkit"
)

func ExampleSize() {
	fmt.Println(sizelimit.Size(map[string]string{"team": "web"}))
	// Output: 7
}

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		valueBytes int
		refused    bool
	}{
		"at the limit":  {valueBytes: 256<<10 - 1},
		"one byte over": {valueBytes: 256 << 10, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			err := sizelimit.Check(map[string]string{"k": strings.Repeat("v", c.valueBytes)})
			testkit.Equal(t, c.refused, err != nil)
		})
	}
}

func TestCheckAgreesWithTheAPIServer(t *testing.T) {
	nearTheLimit := func(r testkit.Rand) map[string]string {
		return map[string]string{"a": strings.Repeat("é", 64<<10), "b": strings.Repeat("v", 128<<10-r.Intn(5))}
	}
	testkit.Property(t, "same verdict", nearTheLimit, func(fresh func() map[string]string) error {
		annotations := fresh()
		return testkit.Same(apivalidation.ValidateAnnotationsSize(annotations) == nil, sizelimit.Check(annotations) == nil)
	})
}
