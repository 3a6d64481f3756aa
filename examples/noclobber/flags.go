package main

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
)

// required ends the help of a flag that must be given.
const required = " (required)"

// parseFlags returns the arguments that are not flags. Flags may follow them, as with kubectl.
func parseFlags(flags *flag.FlagSet, args []string) ([]string, error) {
	var files []string
	for {
		err := flags.Parse(args)
		if err != nil {
			return nil, err
		}
		if flags.NArg() == 0 {
			return files, checkRequired(flags)
		}
		files = append(files, flags.Arg(0))
		args = flags.Args()[1:]
	}
}

func checkRequired(flags *flag.FlagSet) error {
	isGiven := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { isGiven[f.Name] = true })

	var missing []string
	flags.VisitAll(func(f *flag.Flag) {
		if strings.HasSuffix(f.Usage, required) && !isGiven[f.Name] {
			missing = append(missing, "--"+f.Name)
		}
	})
	if len(missing) > 0 {
		return fmt.Errorf("%s needs %s", flags.Name(), strings.Join(missing, " and "))
	}
	return nil
}

// numberFlag reads a decimal number. The flag package would read 010 as octal.
func numberFlag(flags *flag.FlagSet, target *int32, name, help string) {
	flags.Func(name, help, func(text string) error {
		number, err := strconv.ParseInt(text, 10, 32)
		*target = int32(number)
		// The flag package names the value already, so the bare cause is enough.
		return errors.Unwrap(err)
	})
}

func listFlag(flags *flag.FlagSet, target *[]string, name, help string) {
	flags.Func(name, help+"; repeat it, or use commas", func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			*target = append(*target, strings.TrimSpace(item))
		}
		return nil
	})
}

func mapFlag(flags *flag.FlagSet, target *map[string]string, name, help string) {
	values := map[string]string{}
	*target = values
	flags.Func(name, help+", as `key=value`; may be repeated", func(text string) error {
		key, value, hasValue := strings.Cut(text, "=")
		_, isRepeated := values[key]
		if !hasValue || isRepeated {
			return errors.New("want key=value, with each key once")
		}
		values[key] = value
		return nil
	})
}
