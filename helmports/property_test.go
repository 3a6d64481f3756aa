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

// chartBlock is a block for one of the schemas.
type chartBlock struct {
	SchemaIndex int
	Block       values
}

func allSchemas() []helmports.Schema {
	return []helmports.Schema{
		helmports.PingDevops(), helmports.Kong(), helmports.OpenTelemetryCollector(), helmports.OpenTelemetryDaemonSet(),
		helmports.Traefik(), helmports.BJWS(), helmports.Bitnami(),
	}
}

// generateChartEntry sets the fields of every chart. Its few numbers often clash.
func generateChartEntry(r testkit.Rand) values {
	return values{
		"enabled":       !r.OneIn(8),
		"port":          8000 + r.Intn(6),
		"containerPort": 8000 + r.Intn(6),
		"servicePort":   r.Intn(12),
		"exposedPort":   r.Intn(12),
		"hostPort":      testkit.Pick(r, 0, 80, 80),
		"nodePort":      testkit.Pick(r, 0, 30000, 30001),
		"targetPort":    testkit.Pick[any](r, nil, nil, nil, 80, 80, "web", "web", "a--b"),
		"protocol":      testkit.Pick[any](r, nil, "TCP", "UDP"),
		"appProtocol":   testkit.Pick[any](r, nil, nil, nil, nil, "", "grpc", "grpc", "a b"),
		"dataService":   true,
		"expose":        values{"default": true},
		"http3":         values{"enabled": r.OneIn(3), "advertisedPort": r.Intn(6)},
	}
}

func generateChartBlock(r testkit.Rand) chartBlock {
	block := values{}
	for range 2 {
		block[testkit.Pick(r, "http", "tls", "Web", "longer-than-fifteen")] = generateChartEntry(r)
	}
	if r.OneIn(2) {
		block["stream"] = []any{generateChartEntry(r)}
	}
	return chartBlock{SchemaIndex: r.Intn(len(allSchemas())), Block: block}
}

func (c chartBlock) parse() (helmports.Block, error) {
	return helmports.Parse(c.Block, allSchemas()[c.SchemaIndex])
}

func TestChartProperties(t *testing.T) {
	testkit.Pure(t, generateChartBlock, chartBlock.parse)

	withPorts := map[int]bool{}
	testkit.Property(t, "a result has no port that the server refuses", generateChartBlock, func(fresh func() chartBlock) error {
		input := fresh()
		got, _ := input.parse() // a refused block has no ports
		if len(got.ContainerPorts) > 0 || len(got.Services) > 0 {
			withPorts[input.SchemaIndex] = true
		}
		return refusedPort(got)
	})
	testkit.Equal(t, len(allSchemas()), len(withPorts))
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
		for _, schema := range allSchemas() {
			got, err := helmports.Parse(block, schema)
			_, again := helmports.Parse(block, schema)
			testkit.Equal(t, fmt.Sprint(err), fmt.Sprint(again))
			testkit.OK(t, refusedPort(got))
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

// refusedPort returns an error if the API server would refuse a port of the block.
func refusedPort(block helmports.Block) error {
	findings := helmports.CheckPodSpec(&corev1.PodSpec{Containers: []corev1.Container{{Ports: block.ContainerPorts}}})
	for _, service := range block.Services {
		if len(service.Ports) > 0 {
			spec := corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: service.Ports}
			// Parse only warns of what one kind of write or cluster refuses, so the Service counts as stored.
			stored := &corev1.Service{Spec: spec}
			stored.UID = "1"
			findings = append(findings, helmports.CheckService(stored)...)
		}
	}
	for _, found := range findings {
		if found.Code != helmports.CodeRepeatedContainerPort {
			return fmt.Errorf("Parse accepted a block with the finding %+v", found)
		}
	}
	return nil
}
