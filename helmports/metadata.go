package helmports

import (
	"errors"
	"slices"
	"strconv"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/fault"
)

// addMetadata gives one Service its annotations and labels from the block.
func (p *parser) addMetadata(serviceName string, block map[string]any) {
	keys := p.schema.Services[serviceName]
	service := p.block.Services[serviceName]

	service.Annotations = p.readMetadata(keys.Annotations, block)
	for _, err := range fault.Causes(annotations.Validate(service.Annotations)) {
		var fieldErr *field.Error
		if errors.As(err, &fieldErr) {
			fieldErr.Field = keys.Annotations // the user wrote this key, not metadata.annotations
		}
		p.fail(err)
	}

	service.Labels = p.readMetadata(keys.Labels, block)
	for _, err := range metavalidation.ValidateLabels(service.Labels, field.NewPath(keys.Labels)) {
		p.fail(err)
	}

	if service.Annotations != nil || service.Labels != nil {
		p.block.Services[serviceName] = service
	}
}

// readMetadata returns nil for a map that is absent or empty.
func (p *parser) readMetadata(key string, block map[string]any) map[string]string {
	if key == "" || block[key] == nil {
		return nil
	}
	path := field.NewPath(key)
	metadata := map[string]string{}
	for name, value := range p.readMap(path, block[key]) {
		text, hasText := metadataText(value)
		switch {
		case isNumber(value) && slices.Contains(p.portFields, name):
			p.fail(fault.Invalid(path.Child(name),
				"the name %q is reserved for metadata and cannot be a port; rename the port, or quote the value", key))
		case hasText:
			metadata[name] = text
		case value != nil:
			p.fail(field.TypeInvalid(path.Key(name), printable(value), "write the value as text, in quotes"))
		}
	}
	if len(metadata) == 0 {
		return nil
	}
	return metadata
}

// metadataText returns a scalar as the user wrote it. A fraction has no such
// text, because a loader reads 1.10 and 1.1 as the same number.
func metadataText(value any) (text string, ok bool) {
	text, isString := asString(value)
	if isString {
		return text, true
	}
	on, isBool := asBool(value)
	if isBool {
		return strconv.FormatBool(on), true
	}
	return wholeNumber(value)
}
