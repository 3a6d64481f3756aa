package main

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
)

//go:embed reported
var reported embed.FS

const (
	albFlags    = "weights --stable shop-stable --canary shop-canary --weight 10"
	canaryFlags = "canary --owner web --stable dashboard-stable --canary dashboard-canary --weight 10 --inherit" +
		" --annotation metrics.example.org/probe=on --annotation ingress.kubernetes.io/affinity=cookie" +
		" --annotation canary-by-header=X-Preview"
)

const demoIntroduction = `Five common faults, and what noclobber does in their place. Each result comes from running
the library. A line is new (+), left out (-), kept (no mark) or changed (~) [-from this-]{+to this+}.

`

type problem struct {
	title, file string
	// remedy introduces the lines of the overview.
	remedy string
	// highlights picks those lines from the result of the first command.
	highlights []string
	commands   []string
}

var problems = []problem{
	{
		title:      "A rollout erases the user's ALB action, stickiness included",
		remedy:     "Only the two weights change. The stickiness and the user's spelling stay.",
		file:       "alb-stickiness.yaml",
		highlights: []string{"actions.shop-stable: "},
		commands:   []string{albFlags},
	},
	{
		title:      "One rollout must move several ALB Ingresses together",
		remedy:     "The first is at 10 already. The second is still updated, on its own port.",
		file:       "alb-two-ingresses.yaml",
		highlights: []string{"actions.shop-stable: "},
		commands:   []string{albFlags},
	},
	{
		title:      "nginx canary annotations get a second prefix",
		remedy:     "A key that has a prefix keeps it. Only a bare key gets nginx's.",
		file:       "nginx-prefix.yaml",
		highlights: []string{"/probe: ", "/affinity: ", "/canary-by-header: "},
		commands:   []string{canaryFlags, canaryFlags + " --prefix ingress.kubernetes.io"},
	},
	{
		title:      "Replacing a Service fails on its immutable fields",
		remedy:     "What the replacement omits is carried over from the stored Service.",
		file:       "service-class.yaml",
		highlights: []string{"loadBalancerClass: ", "clusterIP: ", "nodePort: "},
		commands:   []string{"preserve"},
	},
	{
		title:      "A Helm block's annotations and labels are taken for ports",
		remedy:     "The block has three container ports. Its annotations go to the Service.",
		file:       "helm-values.yaml",
		highlights: []string{"containerPort: ", "cloud.google.com/"},
		commands:   []string{"ports"},
	},
}

// demo runs the real subcommands on the embedded files. It prints a few lines
// for each problem, and then each input and result in full.
func demo(out *bytes.Buffer) error {
	var overview, details bytes.Buffer
	for i, p := range problems {
		input, err := reported.ReadFile("reported/" + p.file)
		if err != nil {
			return err
		}
		fmt.Fprintf(&overview, "%d. %s.\n   %s\n", i+1, p.title, p.remedy)
		fmt.Fprintf(&details, "=== %d. %s\n\nInput, %s:\n\n", i+1, p.title, p.file)
		writeMarked(&details, unmarked(string(input)))

		for n, commandLine := range p.commands {
			fmt.Fprintf(&details, "$ noclobber %s %s\n", commandLine, p.file)
			result, err := p.run(commandLine, &details)
			if err != nil {
				return err
			}
			fmt.Fprintln(&details)
			writeMarked(&details, result)
			if n == 0 {
				writeMarked(&overview, p.highlight(result))
			}
		}
	}
	fmt.Fprint(out, demoIntroduction, &overview, "Each input and result follows in full.\n\n", &details)
	return nil
}

// run returns a command's output, compared with its input.
func (p problem) run(commandLine string, stderr io.Writer) ([]markedLine, error) {
	open := func(name string) (io.ReadCloser, error) { return reported.Open("reported/" + name) }
	args := append(strings.Fields(commandLine), p.file)
	after := &console{open: open, stderr: stderr}
	err := after.execute(args[0], args[1:])
	if err != nil {
		return nil, err
	}
	output := after.out.String()
	if args[0] == "ports" { // a listing, not an edit
		return unmarked(output), nil
	}

	before := &console{open: open, stderr: stderr}
	docs, err := before.read([]string{p.file})
	if err != nil {
		return nil, err
	}
	// The output stands for the file's last documents. That leaves out a stored Service.
	printed := strings.Count(output, "\n---\n") + 1
	err = before.print(docs[len(docs)-printed:], false)
	return markChanges(before.out.String(), output), err
}

func (p problem) highlight(result []markedLine) []markedLine {
	var picked []markedLine
	for _, line := range result {
		if slices.ContainsFunc(p.highlights, func(phrase string) bool { return strings.Contains(line.text, phrase) }) {
			line.text = strings.TrimLeft(line.text, " -")
			picked = append(picked, line)
		}
	}
	return picked
}
