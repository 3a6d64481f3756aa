package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 256 << 20
	// maxDepth bounds the two walks whose cost grows with depth: Lists in
	// Lists, and maps in Helm values.
	maxDepth = 64
)

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)

// read returns the documents of the files, in order. With no files, it reads
// standard input.
func (c *console) read(files []string) ([]*document, error) {
	if len(files) == 0 {
		files = []string{"-"}
	}
	var docs []*document
	var errs []error
	for i, name := range files {
		origin := document{file: name, source: i}
		if name == "-" {
			origin.file = "standard input"
		}
		text, err := c.readText(name)
		if err != nil {
			errs = append(errs, origin.wrap(err))
			continue
		}
		found, err := parseFile(origin, text)
		docs = append(docs, found...)
		errs = append(errs, err)
	}
	return docs, errors.Join(errs...)
}

// readText returns a file's content as UTF-8.
func (c *console) readText(name string) ([]byte, error) {
	file, err := c.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	toUTF8 := transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, toUTF8), maxFileBytes+1))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", bytes.Count(text, []byte("\n"))+1)
	}
	if len(text) > maxFileBytes {
		return nil, errors.New("larger than the limit of 256 MiB; split it")
	}
	return text, err
}

// parseFile returns the documents of one file, with Lists unwrapped.
func parseFile(origin document, text []byte) ([]*document, error) {
	// YAML does not cover all of JSON: it refuses some escapes, and values that
	// follow each other without ---, as jq prints them.
	contents, err := parseJSON(text)
	if err != nil {
		contents, err = parseYAML(text)
	}
	if err != nil {
		return nil, origin.wrap(err)
	}

	var docs []*document
	for i, content := range contents {
		d := origin
		d.place = fmt.Sprintf("document %d", i+1)
		d.content = content
		docs, err = appendDocument(docs, &d, 0)
		if err != nil {
			return nil, err
		}
	}
	return docs, nil
}

func parseJSON(text []byte) ([]content, error) {
	var contents []content
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return contents, nil
		}
		if err != nil {
			return nil, err
		}
		contents = append(contents, content{raw: raw})
	}
}

// appendDocument appends d, or its items if it is a List. It drops an empty document.
func appendDocument(docs []*document, d *document, depth int) ([]*document, error) {
	if depth > maxDepth {
		return nil, d.fault(errTooDeep)
	}
	if string(d.raw) == "null" {
		return docs, nil
	}
	rawItems, err := d.readHead()
	if err != nil {
		return nil, d.fault(err)
	}
	itemKind, isList := strings.CutSuffix(d.Kind, "List")
	if !isList || rawItems == nil {
		return append(docs, d), nil
	}

	var items []json.RawMessage
	err = json.Unmarshal(rawItems, &items)
	if err != nil {
		return nil, d.fault(errors.New("items is not a list"))
	}
	itemsNode := member(d.node, "items")
	for i, raw := range items {
		item := &document{file: d.file, source: d.source, place: fmt.Sprintf("%s, item %d", d.place, i+1)}
		item.content = content{raw: raw, node: element(itemsNode, i)}
		if itemKind != "" {
			// The items of an IngressList need not repeat their type.
			item.Kind = itemKind
			item.APIVersion = d.APIVersion
		}
		docs, err = appendDocument(docs, item, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return docs, nil
}
