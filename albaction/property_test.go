package albaction_test

import (
	"regexp"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/noclobber/noclobber/albaction"
	"github.com/noclobber/noclobber/internal/testkit"
)

// merging is a generated action and a valid edit of it.
type merging struct {
	Text    string
	Unknown []string
	Config  albaction.ForwardConfig
	Port    intstr.IntOrString
	Edit    albaction.Edit
}

func genMerging(r testkit.Rand) merging {
	m := merging{Port: testkit.Pick(r, intstr.FromInt32(80), intstr.FromString("web"))}
	m.Config = genConfig(r, m.Port)
	m.Edit = genEdit(r, m.Port)
	writer := untidy{Rand: r}
	m.Text = writer.action(m.Config)
	m.Unknown = writer.unknown
	return m
}

// optionalTargets may be in a generated action or edit. The Service "a" is always in both.
var optionalTargets = []Target{{Service: "b"}, {Service: "c"}, {Service: "d"}, {ARN: "arn:aws:tg/1"}}

func genConfig(r testkit.Rand, port intstr.IntOrString) albaction.ForwardConfig {
	targets := testkit.Shuffled(r, optionalTargets...)[:r.Intn(4)]
	targets = append(targets, Target{Service: "a"})
	targets = testkit.Shuffled(r, targets...)
	for i := range targets {
		targets[i].Weight = r.Int31n(1000)
		if targets[i].Service != "" {
			targets[i].Port = port
		}
	}
	if len(targets) == 1 && r.OneIn(2) {
		targets[0].Weight = 0 // A lone group needs no weight.
	}
	return albaction.ForwardConfig{Targets: targets, Stickiness: genStickiness(r)}
}

func genEdit(r testkit.Rand, port intstr.IntOrString) albaction.Edit {
	e := albaction.Edit{Targets: []Target{{Service: "a", Weight: 1 + r.Int31n(999)}}, Stickiness: genStickiness(r)}
	for _, target := range testkit.Shuffled(r, optionalTargets...) {
		target.Weight = r.Int31n(1000)
		if target.Service != "" && r.OneIn(2) {
			target.Port = intstr.FromString(port.String())
		}
		if r.OneIn(3) {
			e.Targets = append(e.Targets, target)
		} else if r.OneIn(2) {
			e.Remove = append(e.Remove, target)
		}
	}
	return e
}

func (m merging) merge() (string, error) { return albaction.MergeForwardConfig(m.Text, m.Edit) }

func TestMergeProperties(t *testing.T) {
	testkit.Pure(t, genMerging, merging.merge)
	property := func(name string, holds func(m merging, merged string) error) {
		testkit.Property(t, name, genMerging, func(fresh func() merging) error {
			merged, err := fresh().merge()
			if err != nil {
				return err
			}
			return holds(fresh(), merged)
		})
	}
	property("idempotent", func(m merging, merged string) error {
		again, _ := albaction.MergeForwardConfig(merged, m.Edit)
		return testkit.Same(merged, again)
	})
	property("encoding/json reads the model's result", func(m merging, merged string) error {
		got, err := decode(merged)
		if err != nil {
			return err
		}
		return testkit.Same(modelEdit(m.Config, m.Edit, m.Port), got)
	})
	property("ParseForwardConfig reads what was written", func(m merging, _ string) error {
		got, _ := albaction.ParseForwardConfig(m.Text)
		return testkit.Same(m.Config, got)
	})
	property("unknown members survive", func(m merging, merged string) error {
		return containsAll(merged, m.Unknown)
	})
	digits := regexp.MustCompile(`\d+`)
	property("weights change only digits", func(_ merging, merged string) error {
		config, _ := decode(merged)
		for i := range config.Targets {
			config.Targets[i].Weight = config.Targets[i].Weight%999 + 1
		}
		got, _ := albaction.MergeForwardConfig(merged, albaction.Edit{Targets: config.Targets})
		return testkit.Same(digits.ReplaceAllString(merged, "0"), digits.ReplaceAllString(got, "0"))
	})
	property("removal undoes an append", func(m merging, _ string) error {
		if !slices.ContainsFunc(m.Config.Targets, func(t Target) bool { return t.Weight > 0 }) {
			return nil
		}
		extra := []Target{{Service: "new", Weight: 1}}
		longer, _ := albaction.MergeForwardConfig(m.Text, albaction.Edit{Targets: extra})
		got, _ := albaction.MergeForwardConfig(longer, albaction.Edit{Remove: extra})
		return testkit.Same(m.Text, got)
	})
}

func TestSharedInput(t *testing.T) {
	ing := apply(t, ingress(sticky), weigh(shop, canaryAt(5)), setRoute(shop, route("hdr")))
	edits := []edit{weigh(shop, canaryAt(10)), setRoute(shop, route("other")), removeRoutes(shop), release("shop")}
	testkit.Concurrently(t, func() []*Ingress {
		albaction.Check(ing)
		var results []*Ingress
		for _, e := range edits {
			got, _, _ := e(ing)
			results = append(results, got)
		}
		return results
	})
}
