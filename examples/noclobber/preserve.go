package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/noclobber/noclobber/svcfields"
)

const preserveAbout = `Usage: noclobber preserve [flags] STORED REPLACEMENT...
       noclobber preserve [flags] [FILE]

Prints the replacement, with the fields that its Services omit filled in from
the stored ones. In a single file, a stored Service comes before its
replacement. Fails on a change that the API server would refuse.
`

func preserve(flags *flag.FlagSet) job {
	asDiff := diffFlag(flags)

	return func(c *console, docs []*document) error {
		err := requireManifests(docs)
		if err != nil {
			return err
		}
		isOneFile := !slices.ContainsFunc(docs, func(d *document) bool { return d.source > 0 })
		wasReplaced, err := fillReplacements(filter(docs, serviceType.matches), isOneFile)
		if err != nil {
			return err
		}
		if len(wasReplaced) == 0 {
			return fmt.Errorf("%s: no Service appears twice; give the stored one, then its replacement", filesOf(docs))
		}
		replacement := filter(docs, func(d *document) bool {
			if isOneFile {
				return !wasReplaced[d]
			}
			return d.source > 0
		})
		return c.print(replacement, *asDiff)
	}
}

// fillReplacements fills each Service that replaces a stored one. It returns
// the stored Services that have a replacement.
func fillReplacements(services []*document, isOneFile bool) (map[*document]bool, error) {
	var storedByName index[*document]
	wasReplaced := map[*document]bool{}
	var errs []error
	for _, d := range services {
		stored := storedByName.find(d.namespace, d.name)
		isStored := d.source == 0 && (len(stored) == 0 || !isOneFile)
		switch {
		case isStored:
			storedByName.add(d.namespace, d.name, d)
		case len(stored) > 1:
			errs = append(errs, d.fault(fmt.Errorf("several stored Services are named %q; give this one its namespace", d.name)))
		case len(stored) == 1:
			wasReplaced[stored[0]] = true
			errs = append(errs, fill(stored[0], d))
		}
	}
	return wasReplaced, errors.Join(errs...)
}

func fill(storedDoc, d *document) error {
	var stored, replacement corev1.Service
	err := errors.Join(serviceType.decode(storedDoc, &stored), serviceType.decode(d, &replacement))
	if err != nil {
		return err
	}
	filled, report := svcfields.PreserveImmutableFields(&stored, &replacement)
	d.before = &replacement
	d.after = filled

	var conflicts []error
	for _, conflict := range report.Conflicts {
		conflicts = append(conflicts, conflict)
	}
	return d.fault(errors.Join(conflicts...))
}
