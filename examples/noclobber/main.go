// Command noclobber runs the library on manifests and Helm values. It never
// talks to a cluster. Run it with --help for the subcommands.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const usage = `Usage: noclobber COMMAND [flags] [FILE...]

Change what you own in Kubernetes manifests, and keep everything else.

Commands:
  demo      show five common faults, and what the library does about each
  check     list what will go wrong in Ingresses, routes, ports and Rollouts
  weights   set the weights of ALB Ingresses and Gateway API routes
  release   end an owner's control of ALB Ingresses and Gateway API routes
  canary    build the ingress-nginx canaries of stable Ingresses
  preserve  carry a stored Service's fields over to its replacement
  ports     list and check the ports in Helm values

Files hold YAML or JSON, up to 256 MiB each. With no FILE, or with -, standard
input is read. Run "noclobber COMMAND --help" for a command's flags.

Exit status: 0 success, 1 bad input or a finding of check, 2 bad usage.
`

// console is all that a command touches outside itself.
type console struct {
	open   func(name string) (io.ReadCloser, error)
	out    bytes.Buffer // printed once the command has ended
	stderr io.Writer
}

// warn prints each line of a fault that does not stop the command. It does nothing for nil.
func (c *console) warn(fault error) { printLines(c.stderr, "warning: ", fault) }

func printLines(w io.Writer, prefix string, err error) {
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error() + "\n") {
		fmt.Fprint(w, prefix, line)
	}
}

// A job is a command whose flags have been parsed.
type job = func(*console, []*document) error

type command struct {
	about string
	// setUp declares the command's flags.
	setUp func(*flag.FlagSet) job
}

var commands = map[string]command{
	"weights":  {weightsAbout, weights},
	"release":  {releaseAbout, release},
	"check":    {checkAbout, check},
	"canary":   {canaryAbout, canary},
	"preserve": {preserveAbout, preserve},
	"ports":    {portsAbout, ports},
}

// A usageError is a fault in the arguments, and gives the exit status 2.
type usageError struct{ error }

// A findingsError gives the exit status 1 to a command whose output is complete.
type findingsError struct{ error }

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run returns the exit status.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &console{stderr: stderr}
	c.open = func(name string) (io.ReadCloser, error) {
		if name == "-" {
			return io.NopCloser(stdin), nil
		}
		return os.Open(name)
	}

	err := c.dispatch(args)
	// A command that fails prints nothing, so that a pipeline never applies half of the output.
	if err == nil || errors.As(err, new(findingsError)) {
		_, writeErr := c.out.WriteTo(stdout)
		err = errors.Join(err, writeErr)
	}
	printLines(stderr, "noclobber: ", err)
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(usageError)):
		fmt.Fprintln(stderr, `Run "noclobber --help" or "noclobber COMMAND --help".`)
		return 2
	default:
		return 1
	}
}

func (c *console) dispatch(args []string) error {
	if len(args) == 0 {
		return usageError{errors.New("name a command")}
	}
	name, rest := args[0], args[1:]
	asksForHelp := slices.Contains([]string{"help", "-h", "-help", "--help"}, name)
	switch {
	case name == "help" && len(rest) > 0 && rest[0] != "demo":
		return c.execute(rest[0], []string{"--help"})
	case asksForHelp, name == "demo" && len(rest) > 0:
		c.out.WriteString(usage)
		return nil
	case name == "demo":
		return demo(&c.out)
	default:
		return c.execute(name, rest)
	}
}

func (c *console) execute(name string, args []string) error {
	cmd, isKnown := commands[name]
	if !isKnown {
		return usageError{fmt.Errorf("unknown command %q", name)}
	}
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	work := cmd.setUp(flags)

	files, err := parseFlags(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		c.out.WriteString(cmd.about + "\n")
		flags.SetOutput(&c.out)
		flags.PrintDefaults()
		return nil
	}
	if err != nil {
		return usageError{err}
	}
	docs, err := c.read(files)
	if err != nil {
		return err
	}
	return work(c, docs)
}
