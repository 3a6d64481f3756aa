package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/internal/testkit"
)

// TestCaseFiles runs each file in testdata/cases. Its first lines give the
// arguments, the exit status, a text that the output holds, and whether there is a warning.
func TestCaseFiles(t *testing.T) {
	paths, err := filepath.Glob("testdata/cases/*.yaml")
	testkit.OK(t, err)
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	header := regexp.MustCompile(`(?m)^# (\w+): (.*)$`)
	comment := regexp.MustCompile(`(?m)^#.*\n`)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			testkit.OK(t, err)
			want := map[string]string{}
			for _, match := range header.FindAllStringSubmatch(string(text), -1) {
				want[match[1]] = match[2]
			}

			line := strings.NewReplacer("noclobber ", "", "FILE", "-").Replace(want["run"])
			got := noclobber(line, comment.ReplaceAllString(string(text), ""))
			t.Log(got.Stderr)
			testkit.Equal(t, want["exit"], strconv.Itoa(got.Status))
			mentions(t, got.Stdout+got.Stderr, want["says"])
			testkit.Equal(t, want["warns"] == "yes", strings.Contains(got.Stderr, "warning: "))
		})
	}
}
