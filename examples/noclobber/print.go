package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	kubectlyaml "go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

func diffFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("diff", false, "print a unified diff of what changes, instead of YAML")
}

// editAndPrint declares --diff, and returns a job that runs edit and then prints all documents.
func editAndPrint(flags *flag.FlagSet, edit job) job {
	asDiff := diffFlag(flags)
	return func(c *console, docs []*document) error {
		err := edit(c, docs)
		if err != nil {
			return err
		}
		return c.print(docs, *asDiff)
	}
}

// print writes the documents as they are after the command, or how they changed.
func (c *console) print(docs []*document, asDiff bool) error {
	if asDiff {
		return c.printDiffs(docs)
	}
	for i, d := range docs {
		text, err := d.result()
		if err != nil {
			return d.fault(err)
		}
		if d.after == nil {
			// The command has not read this document, so a repeated key is no error.
			// Only its last value is printed, which is the one that kubectl takes.
			c.warn(d.fault(d.repeatedKeys()))
		}
		if i > 0 {
			c.out.WriteString("---\n")
		}
		c.out.WriteString(text)
	}
	return nil
}

func (c *console) printDiffs(docs []*document) error {
	for _, d := range docs {
		if d.after == nil {
			continue
		}
		text, err := d.diff()
		if err != nil {
			return d.fault(err)
		}
		c.out.WriteString(text)
	}
	return nil
}

func (d *document) result() (string, error) {
	if d.after != nil {
		return d.objectToYAML(d.after)
	}
	return d.toYAML(d.raw)
}

func (d *document) diff() (string, error) {
	before, err := d.objectToYAML(d.before)
	if err != nil {
		return "", err
	}
	after, err := d.objectToYAML(d.after)
	if err != nil {
		return "", err
	}
	// A canary has another name than the document that it was made from.
	name := d.after.(metav1.Object).GetName()
	title := fmt.Sprintf("%s (%s)", d.file, objectName(d.Kind, d.namespace, name))
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A:        slices.Collect(strings.Lines(before)),
		B:        slices.Collect(strings.Lines(after)),
		FromFile: title,
		ToFile:   title,
		Context:  3,
	})
}

func (d *document) objectToYAML(object runtime.Object) (string, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return "", err
	}
	text, err := d.toYAML(raw)
	if err != nil {
		return "", err
	}
	// The Go types write an empty status and targetPort even where the input had neither.
	text = strings.TrimSuffix(text, "status:\n  loadBalancer: {}\n")
	_, isService := object.(*corev1.Service)
	if isService {
		text = strings.ReplaceAll(text, "\n    targetPort: 0\n", "\n")
	}
	return text, nil
}

// toYAML converts JSON, and adds the document's type, which an item of a List may lack.
func (d *document) toYAML(raw json.RawMessage) (string, error) {
	var fields map[string]any
	err := utiljson.Unmarshal(raw, &fields)
	if err != nil {
		return "", err
	}
	if depthOf(fields) > maxYAMLDepth {
		return "", fmt.Errorf("nested deeper than the limit of %d levels", maxYAMLDepth)
	}
	fields["apiVersion"] = d.APIVersion
	fields["kind"] = d.Kind
	text, err := kubectlyaml.Marshal(fields)
	return string(text), err
}

func depthOf(value any) int {
	var children []any
	switch typed := value.(type) {
	case map[string]any:
		children = slices.Collect(maps.Values(typed))
	case []any:
		children = typed
	}
	depth := 0
	for _, child := range children {
		depth = max(depth, 1+depthOf(child))
	}
	return depth
}
