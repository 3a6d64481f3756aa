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
	err = json.Unmarshal([]byte(text), &action)
	if err != nil {
		return config, err
	}
	if action.Type != "forward" {
		return config, errors.New("not a forward")
	}
	if action.TargetGroupARN+action.TargetGroupName != "" {
		config.Targets = []Target{{ARN: action.TargetGroupARN, Name: action.TargetGroupName}}
	}
	for _, group := range action.ForwardConfig.TargetGroups {
		target := Target{Service: group.ServiceName, ARN: group.TargetGroupARN, Name: group.TargetGroupName}
		if group.ServicePort != nil && target.Service != "" {
			target.Port = intstr.Parse(group.ServicePort.String())
		}
		if group.Weight != nil {
			target.Weight = *group.Weight
		} else if len(action.ForwardConfig.TargetGroups) > 1 {
			err = errors.New("a group has no weight")
		}
		config.Targets = append(config.Targets, target)
	}
	for i := range config.Targets {
		if config.Targets[i].ARN != "" {
			config.Targets[i].Name = "" // The ARN wins.
		}
	}
	config.Stickiness = action.ForwardConfig.TargetGroupStickinessConfig
	return config, err
}

// sameGroup returns a test for the Service or AWS target group of a, on any port.
func sameGroup(a Target) func(Target) bool {
	return func(b Target) bool { return a.Service == b.Service && a.ARN == b.ARN && a.Name == b.Name }
}

// modelEdit returns what an action should mean after an edit. All its Services must use the given port.
func modelEdit(config albaction.ForwardConfig, e albaction.Edit, port intstr.IntOrString) albaction.ForwardConfig {
	targets := slices.Clone(config.Targets)
	for _, t := range e.Remove {
		targets = slices.DeleteFunc(targets, sameGroup(t))
	}
	for _, t := range e.Targets {
		i := slices.IndexFunc(targets, sameGroup(t))
		if i >= 0 {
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

// untidy writes an action as people do: with any key case, order and spacing,
// and with members that the library does not know.
type untidy struct {
	testkit.Rand
	// unknown are the unknown members that must survive an edit. Those inside a
	// group are not listed, since the edit may remove the group.
	unknown []string
}

func (u *untidy) space() string { return testkit.Pick(u.Rand, "", "", " ", "\n  ", "\r\n\t") }

func (u *untidy) member(key, value string) string {
	capitalized := strings.ToUpper(key[:1]) + key[1:]
	escaped := fmt.Sprintf(`\u%04x%s`, key[0], key[1:])
	key = testkit.Pick(u.Rand, key, key, capitalized, strings.ToUpper(key), escaped)
	return `"` + key + `"` + u.space() + ":" + u.space() + value
}

func (u *untidy) join(opening string, items []string, closing string) string {
	return opening + u.space() + strings.Join(items, u.space()+","+u.space()) + u.space() + closing
}

func (u *untidy) unknownMember() string {
	value := testkit.Pick(u.Rand, `{"weight":1.50}`, `"a<b \\\"}],é\\"`, "12345678901234567890", "[null]")
	return fmt.Sprintf(`"x%d" : %s`, u.Int31(), value)
}

func (u *untidy) object(members ...string) string {
	if u.OneIn(3) {
		extra := u.unknownMember()
		members = append(members, extra)
		u.unknown = append(u.unknown, extra)
	}
	return u.join("{", testkit.Shuffled(u.Rand, members...), "}")
}

func (u *untidy) group(target Target, isLone bool) string {
	members := []string{u.member("targetGroupARN", `"`+target.ARN+`"`)}
	if target.Service != "" {
		port := target.Port.String()
		if target.Port.Type == intstr.String || u.OneIn(2) {
			port = `"` + port + `"`
		}
		members = []string{u.member("serviceName", `"`+target.Service+`"`), u.member("servicePort", port)}
	}
	if target.Weight != 0 || !isLone {
		members = append(members, u.member("weight", fmt.Sprint(target.Weight)))
	} else if u.OneIn(3) {
		members = append(members, u.member("weight", "null"))
	}
	if u.OneIn(3) {
		members = append(members, u.unknownMember())
	}
	return u.join("{", testkit.Shuffled(u.Rand, members...), "}")
}

func (u *untidy) stickiness(s Stickiness) string {
	members := []string{u.member("enabled", fmt.Sprint(s.Enabled))}
	if s.DurationSeconds != 0 {
		members = append(members, u.member("durationSeconds", fmt.Sprint(s.DurationSeconds)))
	}
	return u.object(members...)
}

func (u *untidy) action(config albaction.ForwardConfig) string {
	var groups []string
	for _, target := range config.Targets {
		groups = append(groups, u.group(target, len(config.Targets) == 1))
	}
	members := []string{u.member("targetGroups", u.join("[", groups, "]"))}
	if config.Stickiness != nil {
		members = append(members, u.member("targetGroupStickinessConfig", u.stickiness(*config.Stickiness)))
	}
	forwardConfig := u.member("forwardConfig", u.object(members...))
	return u.space() + u.object(u.member("type", `"forward"`), forwardConfig) + u.space()
}

// containsAll returns an error if the text has lost one of the members.
func containsAll(text string, members []string) error {
	for _, member := range members {
		if !strings.Contains(text, member) {
			return fmt.Errorf("%s is lost from %s", member, text)
		}
	}
	return nil
}

func genStickiness(r testkit.Rand) *Stickiness {
	return testkit.Pick(r, nil, nil, &Stickiness{}, &Stickiness{Enabled: true, DurationSeconds: 1 + r.Int31n(604800)})
}
