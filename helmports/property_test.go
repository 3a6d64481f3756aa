package helmports_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber/helmports"
	"github.com/noclobber/noclobber/internal/testkit"
)

type helmValues map[string]any

// reloaded gives the same value in the types of a random loader.
func reloaded(r testkit.Rand, value any) any {
	switch v := value.(type) {
	case int:
		text := fmt.Sprint(v)
		return testkit.Pick[any](r, v, int64(v), uint16(v), float64(v), json.Number(text), json.Number(text+".0"), text)
	case bool:
		return testkit.Pick[any](r, v, fmt.Sprint(v))
	case values:
		plain := values{}
		loose := map[any]any{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			plain[key] = reloaded(r, v[key])
			loose[key] = plain[key]
		}
		return testkit.Pick[any](r, plain, helmValues(plain), loose)
	}
	return value
}

// generatedBlock is one ping-devops block in three forms.
type generatedBlock struct {
	// Ports has only the ports, and Clean adds metadata and settings to them.
	Ports, Clean values
	// Untidy is Clean in the types of random loaders.
	Untidy values
}

func generateBlock(r testkit.Rand) generatedBlock {
	ports := values{}
	names := testkit.Shuffled(r, "web", "dns", "admin", "peer")
	for i, name := range names[r.Intn(4):] {
		ports[name] = values{
			"containerPort": 8000 + r.Intn(3),
			"servicePort":   80 + i,
			"dataService":   r.OneIn(2),
			"protocol":      testkit.Pick[any](r, nil, "udp", "TCP"),
			"extra":         []any{values{"a": "b"}},
		}
	}

	clean := maps.Clone(ports)
	otherKeys := testkit.Shuffled(r, "annotations", "labels", "clusterServiceLabels", "podAnnotations", "setting")
	for _, key := range otherKeys[r.Intn(5):] {
		clean[key] = testkit.Pick[any](r, nil, values{}, values{"port": 9100, "on": true, "a.io/b": "text"})
	}

	untidy := values{}
	for _, key := range slices.Sorted(maps.Keys(clean)) {
		untidy[key] = reloaded(r, clean[key])
	}
	return generatedBlock{Ports: ports, Clean: clean, Untidy: untidy}
}

func parse(block values) (helmports.Block, error) {
	return helmports.Parse(block, helmports.PingDevops())
}

func TestProperties(t *testing.T) {
	testkit.Pure(t, generateBlock, func(input generatedBlock) (helmports.Block, error) {
		helmports.FilterPortMaps(input.Untidy)
		return parse(input.Untidy)
	})
	testkit.Property(t, "every loader gives one result", generateBlock, func(fresh func() generatedBlock) error {
		want, cleanErr := parse(fresh().Clean)
		got, untidyErr := parse(fresh().Untidy)
		return errors.Join(cleanErr, untidyErr, testkit.Same(want, got))
	})
	testkit.Property(t, "metadata never changes the ports", generateBlock, func(fresh func() generatedBlock) error {
		want, portsErr := parse(fresh().Ports)
		got, untidyErr := parse(fresh().Untidy)
		return errors.Join(
			portsErr,
			untidyErr,
			testkit.Same(len(fresh().Ports), len(got.ContainerPorts)),
			testkit.Same(want.Services["data"].Ports, got.Services["data"].Ports),
		)
	})
	testkit.Property(t, "the filter copies the ports whole, and is idempotent", generateBlock, func(fresh func() generatedBlock) error {
		input := fresh()
		got := helmports.FilterPortMaps(input.Untidy)
		want := values{}
		for key := range input.Ports {
			want[key] = input.Untidy[key]
		}
		return errors.Join(
			testkit.Same(want, got),
			testkit.Disjoint(input.Untidy, got),
			testkit.Same(got, helmports.FilterPortMaps(got)),
		)
	})
	shared := generateBlock(testkit.NewRand(1)).Untidy
	testkit.Concurrently(t, func() string {
		block, err := parse(shared)
		return fmt.Sprint(block, err, helmports.FilterPortMaps(shared))
	})
}

func TestAliasesAreCopiedOnce(t *testing.T) {
	var nested any = "leaf"
	for range 100 { // 2^100 leaves, if followed
		nested = []any{nested, nested}
	}
	block := values{
		"web": values{"containerPort": 80, "extra": nested},
		"off": values{"containerPort": 81, "enabled": "false"},
	}
	testkit.Equal(t, []string{"web"}, slices.Sorted(maps.Keys(helmports.FilterPortMaps(block))))
	_, err := parse(values{"web": values{"containerPort": nested}})
	testkit.Refused(t, err, "a list")
}

func FuzzValues(f *testing.F) {
	for _, c := range testkit.Cases[parseCase](f) {
		text, err := json.Marshal(c.Services)
		testkit.OK(f, err)
		f.Add(text)
	}
	f.Add([]byte(`{"a":{"port":80,"exposedPort":"81","targetPort":"web","enabled":true,"expose":{"default":true}},"b":8080}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var block values
		if json.Unmarshal(text, &block) != nil {
			return
		}
		schemas := []helmports.Schema{
			helmports.PingDevops(), helmports.Kong(), helmports.OpenTelemetryCollector(),
			helmports.Traefik(), helmports.BJWS(), helmports.Bitnami(),
		}
		for _, schema := range schemas {
			got, err := helmports.Parse(block, schema)
			_, again := helmports.Parse(block, schema)
			testkit.Equal(t, fmt.Sprint(err), fmt.Sprint(again))
			requireValidPorts(t, got)
		}

		filtered := helmports.FilterPortMaps(block)
		got, _ := parse(block) // a refused block has no ports
		for _, port := range got.ContainerPorts {
			if filtered[port.Name] == nil {
				t.Errorf("the filter dropped the port %q", port.Name)
			}
		}
	})
}

// requireValidPorts stops the test if the API server would refuse a port of the block.
func requireValidPorts(t *testing.T, block helmports.Block) {
	t.Helper()
	findings := helmports.CheckPodSpec(&corev1.PodSpec{Containers: []corev1.Container{{Ports: block.ContainerPorts}}})
	for _, service := range block.Services {
		if len(service.Ports) > 0 {
			spec := corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: service.Ports}
			findings = append(findings, helmports.CheckService(&corev1.Service{Spec: spec})...)
		}
	}
	for _, found := range findings {
		// Only some writes and some clusters refuse these two.
		if found.Code != helmports.CodeRepeatedContainerPort && found.Code != helmports.CodeNodePortRange {
			t.Fatalf("Parse accepted a block with the finding %+v", found)
		}
	}
}
