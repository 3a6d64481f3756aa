package albaction_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

// decode reads an action with plain encoding/json, as the load balancer
// controller does. It shares no code with the library.
func decode(text string) (config albaction.ForwardConfig, err error) {
	var action struct {
		Type, TargetGroupARN, TargetGroupName string
		RedirectConfig, FixedResponseConfig   *struct{ StatusCode string }
		ForwardConfig                         struct {
			TargetGroups []struct {
				ServiceName, TargetGroupARN, TargetGroupName string
				ServicePort                                  *intstr.IntOrString
				Weight                                       *int32
			}
			TargetGroupStickinessConfig *Stickiness
		}
	}
	if err := json.Unmarshal([]byte(text), &action); err != nil {
		return config, err
	}
	if action.Type != "forward" {
		return config, errors.New("not a forward")
	}
	if action.TargetGroupARN+action.TargetGroupName != "" {
		config.Targets = []Target{{ARN: action.TargetGroupARN, Name: action.TargetGroupName}}
	}
	for _, g := range action.ForwardConfig.TargetGroups {
		t := Target{Service: g.ServiceName, ARN: g.TargetGroupARN, Name: g.TargetGroupName}
		if g.ServicePort != nil && t.Service != "" {
			t.Port = intstr.Parse(g.ServicePort.String())
		}
		if g.Weight != nil {
			t.Weight = *g.Weight
		} else if len(action.ForwardConfig.TargetGroups) > 1 {
			err = errors.New("a group has no weight")
		}
		config.Targets = append(config.Targets, t)
	}
	for i := range config.Targets {
		if config.Targets[i].ARN != "" {
			config.Targets[i].Name = "" // The ARN wins.
		}
	}
	config.Stickiness = action.ForwardConfig.TargetGroupStickinessConfig
	return config, err
}

func sameGroup(a Target) func(Target) bool {
	return func(b Target) bool { return a.Service == b.Service && a.ARN == b.ARN && a.Name == b.Name }
}

// modelEdit is what an edit means where each Service has one port.
func modelEdit(config albaction.ForwardConfig, e albaction.Edit, port intstr.IntOrString) albaction.ForwardConfig {
	targets := slices.Clone(config.Targets)
	for _, t := range e.Remove {
		targets = slices.DeleteFunc(targets, sameGroup(t))
	}
	for _, t := range e.Targets {
		if i := slices.IndexFunc(targets, sameGroup(t)); i >= 0 {
			targets[i].Weight = t.Weight
			continue
		}
		if t.Service != "" {
			t.Port = port
		}
		targets = append(targets, t)
	}
	out := albaction.ForwardConfig{Targets: targets, Stickiness: config.Stickiness}
	if e.Stickiness != nil {
		out.Stickiness = testkit.Ptr(*e.Stickiness)
		if e.Stickiness.DurationSeconds == 0 && config.Stickiness != nil {
			out.Stickiness.DurationSeconds = config.Stickiness.DurationSeconds
		}
	}
	return out
}

// untidy writes an action as people do. It notes the members that the library
// does not know, outside of groups that the test may remove.
type untidy struct {
	testkit.Rand
	unknown []string
}

func (u *untidy) space() string { return testkit.Pick(u.Rand, "", "", " ", "\n  ", "\r\n\t") }

func (u *untidy) member(key, raw string) string {
	key = testkit.Pick(u.Rand, key, key, strings.ToUpper(key[:1])+key[1:], strings.ToUpper(key), fmt.Sprintf(`\u%04x%s`, key[0], key[1:]))
	return `"` + key + `"` + u.space() + ":" + u.space() + raw
}

func (u *untidy) join(open string, items []string, end string) string {
	return open + u.space() + strings.Join(items, u.space()+","+u.space()) + u.space() + end
}

func (u *untidy) object(noted bool, members ...string) string {
	if u.OneIn(3) {
		extra := fmt.Sprintf(`"x%d" : %s`, u.Int31(), testkit.Pick(u.Rand, `{"weight":1.50}`, `"a<b \\\"}],é\\"`, "12345678901234567890", "[null]"))
		if members = append(members, extra); noted {
			u.unknown = append(u.unknown, extra)
		}
	}
	return u.join("{", testkit.Shuffled(u.Rand, members...), "}")
}

func (u *untidy) action(config albaction.ForwardConfig) string {
	var groups []string
	for _, t := range config.Targets {
		members := []string{u.member("targetGroupARN", `"`+t.ARN+`"`)}
		if port := t.Port.String(); t.Service != "" {
			if t.Port.Type == intstr.String || u.OneIn(2) {
				port = `"` + port + `"`
			}
			members = []string{u.member("serviceName", `"`+t.Service+`"`), u.member("servicePort", port)}
		}
		if t.Weight != 0 || len(config.Targets) > 1 {
			members = append(members, u.member("weight", fmt.Sprint(t.Weight)))
		} else if u.OneIn(3) {
			members = append(members, u.member("weight", "null"))
		}
		groups = append(groups, u.object(false, members...))
	}
	members := []string{u.member("targetGroups", u.join("[", groups, "]"))}
	if s := config.Stickiness; s != nil {
		block := []string{u.member("enabled", fmt.Sprint(s.Enabled))}
		if s.DurationSeconds != 0 {
			block = append(block, u.member("durationSeconds", fmt.Sprint(s.DurationSeconds)))
		}
		members = append(members, u.member("targetGroupStickinessConfig", u.object(true, block...)))
	}
	return u.space() + u.object(true, u.member("type", `"forward"`), u.member("forwardConfig", u.object(true, members...))) + u.space()
}

func (u *untidy) survives(text string) error {
	for _, member := range u.unknown {
		if !strings.Contains(text, member) {
			return fmt.Errorf("%s is lost from %s", member, text)
		}
	}
	return nil
}

func genStickiness(r testkit.Rand) *Stickiness {
	return testkit.Pick(r, nil, nil, &Stickiness{}, &Stickiness{Enabled: true, DurationSeconds: 1 + r.Int31n(604800)})
}
