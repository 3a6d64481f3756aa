package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/noclobber/noclobber/helmports"
)

const portsAbout = `Usage: noclobber ports [flags] [FILE...]

Lists the container ports and Services of each ports block in Helm values, and
fails on what Kubernetes would refuse. Each file is read on its own, so give
merged values, as "helm get values --all -o yaml" prints them. For a file that
only overrides the chart's defaults, or for any other chart, run
"helm template CHART -f FILE | noclobber check".
`

// A listing is what the command prints for one block.
type listing struct {
	Block          string                    `json:"block"`
	ContainerPorts []corev1.ContainerPort    `json:"containerPorts,omitempty"`
	Services       map[string]serviceListing `json:"services,omitempty"`
	Skipped        map[string]string         `json:"skipped,omitempty"`
}

type serviceListing struct {
	Ports       []corev1.ServicePort `json:"ports,omitempty"`
	Annotations map[string]string    `json:"annotations,omitempty"`
	Labels      map[string]string    `json:"labels,omitempty"`
}

func ports(flags *flag.FlagSet) job {
	chartNames := strings.Join(slices.Sorted(maps.Keys(charts)), ", ")
	chartName := flags.String("chart", "ping-devops", "one of "+chartNames)
	onlyPath := flags.String("path", "", "the block's dotted `path`, such as admin.services (default: every block that the chart would use)")

	return func(c *console, docs []*document) error {
		chosen, isKnown := charts[*chartName]
		if !isKnown {
			return usageError{fmt.Errorf("unknown chart %q; use one of %s", *chartName, chartNames)}
		}
		lister := portLister{console: c, chart: chosen, onlyPath: *onlyPath}
		return lister.run(docs)
	}
}

type portLister struct {
	console *console
	chart   chart
	// onlyPath is empty if the chart decides which blocks are read.
	onlyPath string
}

func (l portLister) run(docs []*document) error {
	var listings []listing
	var errs []error
	for _, d := range docs {
		found, err := l.listDocument(d)
		listings = append(listings, found...)
		errs = append(errs, err)
	}
	err := errors.Join(errs...)
	if err != nil {
		return err
	}
	if len(listings) == 0 {
		return fmt.Errorf("%s: no map found at %q; check --chart and --path", filesOf(docs), cmp.Or(l.onlyPath, l.chart.pathEnd))
	}
	text, err := yaml.Marshal(listings)
	l.console.out.Write(text)
	return err
}

func (l portLister) listDocument(d *document) ([]listing, error) {
	root, err := readValues(d)
	if err != nil {
		return nil, err
	}
	blocks, err := l.keepMaps(d, root.find(l.isBlockPath))
	errs := []error{err}

	var listings []listing
	for _, block := range l.chart.inputs(blocks) {
		listed, err := l.listBlock(d, block)
		listings = append(listings, listed)
		errs = append(errs, err)
	}
	return listings, errors.Join(errs...)
}

func (l portLister) isBlockPath(dotted string) bool {
	if l.onlyPath != "" {
		return dotted == l.onlyPath
	}
	matches, _ := path.Match("*."+l.chart.pathEnd, "."+dotted) // the charts' patterns are valid
	return matches
}

// keepMaps returns the candidates that are maps. Any other value is an error,
// unless it lies deeper than a block: a chart's free-form settings may use the
// block's key for something else.
func (l portLister) keepMaps(d *document, candidates []*helmValue) ([]*helmValue, error) {
	var blocks []*helmValue
	blockDepth := maxDepth + 1
	for _, candidate := range candidates {
		if candidate.children != nil {
			blocks = append(blocks, candidate)
			blockDepth = min(blockDepth, candidate.depth)
		}
	}

	var errs []error
	for _, candidate := range candidates {
		if candidate.children != nil || candidate.isBlank() {
			continue
		}
		if candidate.depth > blockDepth {
			l.console.warn(d.wrap(fmt.Errorf("%s: it is not a map, so it is not read as ports", candidate.path)))
			continue
		}
		errs = append(errs, fmt.Errorf("%s: the chart needs a map here, with each port under its name, and not a list or a single value", candidate.path))
	}
	return blocks, d.wrap(errors.Join(errs...))
}

func (l portLister) listBlock(d *document, input blockInput) (listing, error) {
	// Helm reads 0443 as 291, so parsing the block would give errors about numbers that nobody wrote.
	var octalErrs []error
	for _, source := range input.sources {
		octalErrs = append(octalErrs, leadingZeros(source.path, source.written)...)
	}
	if len(octalErrs) > 0 {
		return listing{}, d.wrap(errors.Join(octalErrs...))
	}

	block, err := helmports.Parse(input.values, input.schema)
	for _, warning := range input.warnings {
		l.console.warn(d.wrap(fmt.Errorf("%s: %s", input.label(), warning)))
	}
	for _, note := range block.Warnings {
		l.console.warn(d.wrap(fmt.Errorf("%s: %s: %s", input.label(), note.Key, note.Reason)))
	}
	return newListing(input.sources[0].path, block), d.wrap(prefixLines(input.label(), err))
}

func newListing(dotted string, block helmports.Block) listing {
	result := listing{
		Block:          dotted,
		ContainerPorts: block.ContainerPorts,
		Services:       map[string]serviceListing{},
		Skipped:        map[string]string{},
	}
	for name, service := range block.Services {
		result.Services[name] = serviceListing(service)
	}
	for _, note := range block.Skipped {
		result.Skipped[note.Key] = note.Reason
	}
	return result
}
