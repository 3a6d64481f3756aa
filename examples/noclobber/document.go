package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"
)

// content is what a document holds.
type content struct {
	// raw is the document as JSON, with the values that kubectl and Helm would read.
	raw json.RawMessage
	// node is the document as it was written. It is nil in a JSON file.
	node *yaml.Node
}

// A document is one YAML document or JSON value, or one item of a List.
type document struct {
	file   string
	source int    // the file's place among the arguments
	place  string // such as "document 2, item 5"
	content

	// The type and the name are empty where the document lacks them, as Helm values do.
	metav1.TypeMeta
	namespace, name string

	// before and after are set by a command that changes the document.
	before, after runtime.Object
}

// head holds the keys that are read in every document. They have no types,
// because Helm values may use the same keys for anything.
type head struct {
	APIVersion any             `json:"apiVersion"`
	Kind       any             `json:"kind"`
	Metadata   json.RawMessage `json:"metadata"`
	Items      json.RawMessage `json:"items"`
}

// readHead sets the document's type and name. It returns the items, if there are any.
func (d *document) readHead() (json.RawMessage, error) {
	var top head
	repeats, err := strictjson.UnmarshalStrict(d.raw, &top, strictjson.DisallowDuplicateFields)
	if err != nil {
		return nil, errors.New("not a map of keys and values")
	}
	// Two manifests that run together look like the second alone, whatever the first one is.
	for _, repeat := range repeatsIn(d.node) {
		if slices.Contains([]string{"apiVersion", "kind", "metadata", "items"}, repeat.key) {
			repeats = append(repeats, repeat)
		}
	}
	if len(repeats) > 0 {
		return nil, errors.Join(repeats...)
	}

	setIfText(&d.APIVersion, top.APIVersion)
	setIfText(&d.Kind, top.Kind)
	var metadata map[string]any
	// Metadata that is not a map is reported if the document is decoded.
	_ = json.Unmarshal(top.Metadata, &metadata)
	setIfText(&d.namespace, metadata["namespace"])
	setIfText(&d.name, metadata["name"])
	return top.Items, nil
}

func setIfText(target *string, value any) {
	text, isText := value.(string)
	if isText {
		*target = text
	}
}

// objectName names an object as the library does, such as "Ingress store/shop".
func objectName(kind, namespace, name string) string {
	if namespace != "" {
		name = namespace + "/" + name
	}
	return strings.TrimSpace(kind + " " + name)
}

func (d *document) object() string { return objectName(d.Kind, d.namespace, d.name) }

// wrap puts the file's name ahead of each line of err. It is for the library's
// errors, which name the object themselves.
func (d *document) wrap(err error) error { return prefixLines(d.file, err) }

// fault puts the file, the document and the object ahead of each line of err.
func (d *document) fault(err error) error {
	if d.Kind != "" {
		err = prefixLines(d.object(), err)
	}
	return d.wrap(prefixLines(d.place, err))
}

func prefixLines(prefix string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s", prefix, strings.ReplaceAll(err.Error(), "\n", "\n"+prefix+": "))
}

// filesOf names the input in an error that is about all of it.
func filesOf(docs []*document) string {
	if len(docs) == 0 {
		return "the input is empty"
	}
	var files []string
	for _, d := range docs {
		files = append(files, d.file)
	}
	return strings.Join(slices.Compact(files), ", ")
}
