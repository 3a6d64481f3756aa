package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	library "github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/nginx"
)

// The codes of the findings that the command adds to the library's.
const (
	// CodeRefused is a step of a Rollout that a Router would refuse.
	CodeRefused = "refused"
	// CodeInvalidRollout is a Rollout whose traffic routing lacks a field that it
	// needs, or has two that exclude each other.
	CodeInvalidRollout = "invalid-rollout"
)

// A finding is one of the library's, with the document that it is about. For an
// object that is not in the input, that is the document that would create it.
type finding struct {
	library.Finding
	doc *document
}

func (f finding) Error() string {
	if f.Path == "" {
		return fmt.Sprintf("%s: %s: %s: %s", f.doc.file, f.Object, f.Code, f.Message)
	}
	return fmt.Sprintf("%s: %s: %s: %s: %s", f.doc.file, f.Object, f.Code, f.Path, f.Message)
}

// isNotApplied serves every Router, since their packages share the code.
func isNotApplied(f finding) bool { return f.Code == nginx.CodeNotApplied }

// about returns the findings of a check that looked at one document.
func about(d *document, found []library.Finding) []finding {
	findings := make([]finding, len(found))
	for i, f := range found {
		f.Object = cmp.Or(f.Object, d.object())
		findings[i] = finding{f, d}
	}
	return findings
}

// topics holds which codes have been reported on which objects. A Router repeats
// a fault at each step, with paths and words that change from step to step.
type topics map[topic]bool

type topic struct {
	doc          *document
	object, code string
}

func (f finding) topic() topic { return topic{f.doc, f.Object, f.Code} }

func topicsOf(findings []finding) topics {
	reported := topics{}
	reported.takeNew(findings)
	return reported
}

// takeNew returns the findings whose topics had not been reported, and adds those topics.
func (reported topics) takeNew(findings []finding) []finding {
	fresh := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return reported[f.topic()] })
	for _, f := range fresh {
		reported[f.topic()] = true
	}
	return fresh
}

// joinFindings returns an error with a line for each finding, or nil.
func joinFindings(findings []finding) error {
	errs := make([]error, len(findings))
	for i, f := range findings {
		errs[i] = f
	}
	return errors.Join(errs...)
}

// causesOf returns the errors that err joins, or else err alone.
func causesOf(err error) []error {
	if err == nil {
		return nil
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return []error{err}
	}
	var causes []error
	for _, inner := range joined.Unwrap() {
		causes = append(causes, causesOf(inner)...)
	}
	return causes
}

// withRemedies adds to each cause in err what remedyFor returns for it, if anything.
func withRemedies(err error, remedyFor func(cause error) string) error {
	causes := causesOf(err)
	for i, cause := range causes {
		remedy := remedyFor(cause)
		if remedy != "" {
			causes[i] = fmt.Errorf("%w (%s)", cause, remedy)
		}
	}
	return errors.Join(causes...)
}
