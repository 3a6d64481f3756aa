package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
)

const checkAbout = `Usage: noclobber check [flags] [FILE...]

Lists what a cluster would refuse or silently ignore, and traffic that would go
where nobody asked. Fails if there is anything. It looks at ALB and nginx
Ingresses, Gateway API routes, the ports of Services and workloads, and each
step of a Rollout. Of a namespace's Services, Ingresses and routes, give all of
a kind or none.

With --ingress or --route, it looks only at those and at their Rollouts.
`

func check(flags *flag.FlagSet) job {
	var chosen selection
	chosen.declare(flags, "check")
	var ignored []string
	listFlag(flags, &ignored, "ignore", "the `code` of findings to leave out")
	extraPrefix := flags.String("nginx-prefix", "", "an annotation `prefix` of ingress-nginx, besides the default and the Rollouts'")
	report := reportAsText
	flags.Func("output", "the `format` of the findings: text or json (default text)", func(format string) error {
		report = reportFormats[format]
		if report == nil {
			return errors.New("want text or json")
		}
		return nil
	})

	return func(c *console, docs []*document) error {
		picked, err := chosen.pick(docs, isCheckable)
		if err != nil {
			return err
		}
		if len(picked) == 0 {
			return fmt.Errorf("%s: no Ingress, route, Service, workload or Rollout found", filesOf(docs))
		}
		objects, err := takeInventory(docs, picked)
		if err != nil {
			return err
		}
		result := objects.check(*extraPrefix)
		result.findings = slices.DeleteFunc(result.findings, func(f finding) bool { return slices.Contains(ignored, f.Code) })
		sortFindings(result.findings, docs)
		return report(c, result)
	}
}

// sortFindings puts the findings in the order of their documents.
func sortFindings(findings []finding, docs []*document) {
	position := make(map[*document]int, len(docs))
	for i, d := range docs {
		position[d] = i
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(position[a.doc], position[b.doc]) })
}

var reportFormats = map[string]func(*console, checkResult) error{"text": reportAsText, "json": reportAsJSON}

func reportAsText(c *console, result checkResult) error {
	if len(result.findings) > 0 {
		return joinFindings(result.findings)
	}
	for _, noun := range []string{"Ingresses", "Routes", "Services", "Workloads", "Rollouts"} {
		if result.counts[noun] > 0 {
			fmt.Fprintf(&c.out, "%s checked: %d. ", noun, result.counts[noun])
		}
	}
	fmt.Fprintln(&c.out, "No findings.")
	for _, d := range result.untried {
		fmt.Fprintf(&c.out, "%s: some steps were not tried, because the input lacks its Ingresses or routes.\n", d.object())
	}
	return nil
}

// jsonFinding is an element of the array that --output json prints.
type jsonFinding struct {
	File    string `json:"file"`
	Object  string `json:"object"`
	Code    string `json:"code"`
	Path    string `json:"path"`
	Message string `json:"message"`
}

func reportAsJSON(c *console, result checkResult) error {
	list := make([]jsonFinding, len(result.findings))
	for i, f := range result.findings {
		list[i] = jsonFinding{File: f.doc.file, Object: f.Object, Code: f.Code, Path: f.Path, Message: f.Message}
	}
	encoder := json.NewEncoder(&c.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(list)
	if err != nil || len(list) == 0 {
		return err
	}
	return findingsError{fmt.Errorf("findings: %d", len(list))}
}
