package forward_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/internal/testkit"
)

func ExampleAction_Apply() {
	action, _ := forward.Parse("", `{"type":"forward","forwardConfig":{"targetGroups":[{"targetGroupName":"old"}]},"note":"kept"}`)

	text, err := action.Apply(forward.Edit{Set: []forward.Target{
		{Backend: forward.Backend{Name: "old"}, Weight: 9},
		{Backend: forward.Backend{Name: "new"}, Weight: 1},
	}})

	fmt.Println(text, err)
	// Output: {"type":"forward","forwardConfig":{"targetGroups":[{"targetGroupName":"old","weight":9},{"targetGroupName":"new","weight":1}]},"note":"kept"} <nil>
}

// backends reads a list such as "a:80 b:http".
func backends(list string) []forward.Backend {
	var result []forward.Backend
	for _, entry := range strings.Fields(list) {
		service, port, _ := strings.Cut(entry, ":")
		result = append(result, forward.Backend{Service: service, Port: intstr.Parse(port)})
	}
	return result
}

// actionText gives each of the backends a weight of 1.
func actionText(list string) string {
	var groups []string
	for _, backend := range backends(list) {
		groups = append(groups, fmt.Sprintf(`{"serviceName":%q, "servicePort":%q, "weight":1}`, backend.Service, backend.Port.String()))
	}
	return `{"type":"forward", "forwardConfig":{"targetGroups":[` + strings.Join(groups, ", ") + `]}}`
}

func TestFillPorts(t *testing.T) {
	for name, c := range map[string]struct {
		action, remembered, remove string
		// want is the port of the Service "a". It is "0" if none can be inferred.
		want string
	}{
		"its own port":                       {action: "a:http b:80", want: "http"},
		"its siblings' port":                 {action: "b:80 c:80", want: "80"},
		"siblings that disagree":             {action: "b:80 c:81", want: "0"},
		"two ports of its own":               {action: "a:80 a:81", want: "0"},
		"a remembered one of its ports":      {action: "a:80 a:81", remembered: "a:81", want: "81"},
		"the user's port beats the memory":   {action: "a:80", remembered: "a:81", want: "80"},
		"the memory where siblings disagree": {action: "b:80 c:81", remembered: "a:82", want: "82"},
		"a sibling that stays comes first":   {action: "b:80 c:81", remove: "b:80", want: "81"},
		"a sibling that goes comes last":     {action: "b:80", remove: "b:80", want: "80"},
	} {
		t.Run(name, func(t *testing.T) {
			action, err := forward.Parse("", actionText(c.action))
			testkit.OK(t, err)
			targets := []forward.Target{{Backend: forward.Backend{Service: "a"}}}
			action.FillPorts(targets, forward.PortHints{Remembered: backends(c.remembered), Remove: backends(c.remove)})
			testkit.Equal(t, c.want, targets[0].Port.String())
		})
	}
}

func TestApplyProperties(t *testing.T) {
	generate := func(r testkit.Rand) []forward.Target {
		var targets []forward.Target
		for _, backend := range testkit.Shuffled(r, backends("c:80 d:http e:8080")...)[:1+r.Intn(3)] {
			targets = append(targets, forward.Target{Backend: backend, Weight: r.Int31n(1000)})
		}
		return targets
	}
	testkit.Property(t, "removing what was added gives the text back", generate, func(fresh func() []forward.Target) error {
		start := actionText("a:80 b:http")
		action, parseErr := forward.Parse("", start)
		longer, addErr := action.Apply(forward.Edit{Set: fresh()})
		if !json.Valid([]byte(longer)) {
			return fmt.Errorf("%q is not JSON", longer)
		}

		action, reparseErr := forward.Parse("", longer)
		var added []forward.Target
		var remove []forward.Backend
		for _, group := range action.Groups[2:] {
			added = append(added, group.Target)
			remove = append(remove, group.Backend)
		}
		shorter, removeErr := action.Apply(forward.Edit{Remove: remove})
		return errors.Join(parseErr, addErr, reparseErr, removeErr, testkit.Same(fresh(), added), testkit.Same(start, shorter))
	})
}
