package gatewayroute

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/noclobber/noclobber/gatewayroute/internal/ledger"
	"github.com/noclobber/noclobber/gatewayroute/internal/match"
	"github.com/noclobber/noclobber/gatewayroute/internal/spec"
	"github.com/noclobber/noclobber/internal/fault"
)

// MatchType says how a [Header] compares a value. The empty MatchType is Exact.
type MatchType string

const (
	// Exact matches the whole value.
	Exact MatchType = "Exact"
	// Prefix matches the start of the value. It is written as an escaped and
	// anchored regular expression, since Gateway API has no such match for headers.
	Prefix MatchType = "Prefix"
	// Regex matches a regular expression in Go's syntax, which is written as it is.
	Regex MatchType = "Regex"
)

// Header is a condition on one request header.
type Header struct {
	Name, Value string
	Type        MatchType
}

// HeaderRoute sends the requests that have some headers to one backend.
type HeaderRoute struct {
	// Name must be in [Router.HeaderRoutes], unless that is empty. The route's
	// rules are called Name, Name-1, Name-2 and so on, so it must be in lower case.
	Name string
	// Each split rule of Base is copied, with Headers added, to Target alone.
	// Base is usually the stable backend. Their weights are ignored.
	Base, Target Backend
	// Headers must all match.
	Headers []Header
	// CopyNamedRules allows a copy of a rule that has a name. That is refused by
	// default, because the copy escapes the policies attached to the name.
	CopyNamedRules bool
}

func (h Header) condition() match.Condition {
	switch h.Type {
	case Prefix:
		return match.Condition{Name: h.Name, Type: match.Regex, Value: match.PrefixPattern(h.Value)}
	case Regex:
		return match.Condition{Name: h.Name, Type: match.Regex, Value: h.Value}
	default:
		return match.Condition{Name: h.Name, Type: match.Exact, Value: h.Value}
	}
}

// in returns the record of the header route for a route in namespace.
func (h HeaderRoute) in(namespace string) ledger.HeaderRoute {
	route := ledger.HeaderRoute{
		Name:           h.Name,
		Base:           h.Base.in(namespace),
		Target:         h.Target.in(namespace),
		CopyNamedRules: h.CopyNamedRules,
	}
	for _, header := range h.Headers {
		route.Headers = append(route.Headers, header.condition())
	}
	return route
}

func (h HeaderRoute) validate(allowedNames []string) error {
	// A rule's name has up to 253 characters, and may need a suffix such as -15.
	const maxNameLength = 250
	namePath := field.NewPath("name")
	errs := slices.Concat(h.Base.validate(field.NewPath("base")), h.Target.validate(field.NewPath("target")))
	errs = append(errs, checkFormat(namePath, h.Name, validation.IsDNS1123Subdomain(h.Name)))
	if len(h.Name) > maxNameLength {
		errs = append(errs, field.TooLong(namePath, h.Name, maxNameLength))
	}
	if len(allowedNames) > 0 && !slices.Contains(allowedNames, h.Name) {
		errs = append(errs, field.Invalid(namePath, h.Name, "list the name among the rollout's header routes (managedRoutes in a Rollout)"))
	}

	headersPath := field.NewPath("headers")
	if len(h.Headers) == 0 {
		errs = append(errs, field.Required(headersPath, "give a header to match, or the route would take all requests"))
	}
	if len(h.Headers) > spec.MaxHeaders {
		errs = append(errs, field.TooMany(headersPath, len(h.Headers), spec.MaxHeaders))
	}
	named := map[string]bool{}
	for i, header := range h.Headers {
		errs = append(errs, header.validate(headersPath.Index(i))...)
		if named[strings.ToLower(header.Name)] {
			errs = append(errs, field.Invalid(headersPath.Index(i).Child("name"), header.Name,
				"a match names a header once, in any case; use one regular expression"))
		}
		named[strings.ToLower(header.Name)] = true
	}
	return errors.Join(errs...)
}

var headerNamePattern = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")

func (h Header) validate(path *field.Path) []error {
	const maxNameLength, maxValueLength = 256, 4096
	var errs []error
	if len(h.Name) > maxNameLength || !headerNamePattern.MatchString(h.Name) {
		errs = append(errs, field.Invalid(path.Child("name"), h.Name, "use an HTTP header name of at most 256 characters, such as X-Preview"))
	}
	if h.Value == "" || !utf8.ValidString(h.Value) || utf8.RuneCountInString(h.condition().Value) > maxValueLength {
		errs = append(errs, fault.Invalid(path.Child("value"), "use from 1 to %d characters of valid UTF-8", maxValueLength))
	}
	switch h.Type {
	case "", Exact, Prefix:
	case Regex:
		_, err := regexp.Compile(h.Value)
		if err != nil {
			errs = append(errs, fault.Invalid(path.Child("value"), "%v; correct the regular expression", err))
		}
	default:
		errs = append(errs, field.NotSupported(path.Child("type"), string(h.Type), []MatchType{Exact, Prefix, Regex}))
	}
	return errs
}
