package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	kubectlyaml "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

const (
	// Aliases may grow a file to aliasFactor times its size, plus aliasAllowance bytes.
	aliasFactor    = 10
	aliasAllowance = 4 << 20
	// maxYAMLDepth bounds the indentation of the output, which grows with the
	// square of the depth. In the input it stops an alias inside its own anchor.
	maxYAMLDepth = 256
)

// parseYAML reads each document with two versions of one library. Version 2 is
// the one in kubectl and Helm, so it decides what a value means: on is true,
// and 0443 is octal. Version 3 tells where and how the value was written.
func parseYAML(text []byte) ([]content, error) {
	stream := yamlStream{
		values:    kubectlyaml.NewDecoder(bytes.NewReader(text)),
		nodes:     yaml.NewDecoder(bytes.NewReader(text)),
		bytesLeft: aliasAllowance + aliasFactor*int64(len(text)),
	}
	var contents []content
	for {
		next, err := stream.next()
		if errors.Is(err, io.EOF) {
			return contents, nil
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(contents)+1, withRemedy(err))
		}
		contents = append(contents, next)
	}
}

// withRemedy explains the errors whose cause the library's words do not show.
func withRemedy(err error) error {
	switch {
	case strings.Contains(err.Error(), "<document start>"):
		return fmt.Errorf("%w; put a line of --- between documents, also after a line of three dots", err)
	case strings.Contains(err.Error(), "invalid map key"):
		return fmt.Errorf("%w; if that is a template in {{ }}, render it or add quotes", err)
	case strings.Contains(err.Error(), "cannot start any token"):
		return fmt.Errorf("%w; indent with spaces and not tabs, and put quotes around a value that starts with a sign such as @", err)
	default:
		return err
	}
}

type yamlStream struct {
	values *kubectlyaml.Decoder
	nodes  *yaml.Decoder
	// bytesLeft is how much more the file may hold once its aliases are expanded.
	bytesLeft int64
}

func (s *yamlStream) next() (content, error) {
	var root yaml.Node
	err := s.nodes.Decode(&root)
	if err != nil {
		return content{}, err
	}
	err = s.measure(&root, 0)
	if err != nil {
		return content{}, err
	}

	var value any
	err = s.values.Decode(&value)
	if err != nil {
		return content{}, err
	}
	raw, err := json.Marshal(withTextKeys(value))
	if err != nil {
		return content{}, fmt.Errorf("JSON cannot hold .inf, .nan or a null key; add quotes: %w", err)
	}
	return content{raw: raw, node: root.Content[0]}, nil
}

// measure takes the expanded size of node from bytesLeft. The library limits
// the number of aliased values, but not their length.
func (s *yamlStream) measure(node *yaml.Node, depth int) error {
	const punctuation = 2
	target := resolve(node)
	s.bytesLeft -= int64(len(target.Value)) + punctuation
	if s.bytesLeft < 0 {
		return fmt.Errorf("line %d: aliases make the file more than %d times as large; use fewer", node.Line, aliasFactor)
	}
	if depth > maxYAMLDepth {
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels, or an alias is inside its own anchor", node.Line, maxYAMLDepth)
	}
	for _, child := range target.Content {
		err := s.measure(child, depth+1)
		if err != nil {
			return err
		}
	}
	return nil
}

// withTextKeys turns the keys of every map into strings, as JSON needs them.
func withTextKeys(value any) any {
	switch typed := value.(type) {
	case map[any]any:
		converted := make(map[string]any, len(typed))
		for key, inner := range typed {
			if key == nil {
				return value // json.Marshal refuses it, as kubectl does
			}
			converted[fmt.Sprint(key)] = withTextKeys(inner)
		}
		return converted
	case []any:
		for i, inner := range typed {
			typed[i] = withTextKeys(inner)
		}
	}
	return value
}
