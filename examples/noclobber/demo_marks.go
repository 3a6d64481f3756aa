package main

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// demoWidth is where the demo breaks a line of JSON.
const demoWidth = 100

// A markedLine is a line of a result, with one of the marks that the demo's introduction explains.
type markedLine struct {
	mark rune
	text string
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func withMark(mark rune, lines []string) []markedLine {
	marked := make([]markedLine, len(lines))
	for i, line := range lines {
		marked[i] = markedLine{mark, line}
	}
	return marked
}

func unmarked(text string) []markedLine { return withMark(' ', splitLines(text)) }

// markChanges compares two YAML texts line by line.
func markChanges(before, after string) []markedLine {
	oldLines := splitLines(before)
	newLines := splitLines(after)
	var marked []markedLine
	for _, op := range difflib.NewMatcher(oldLines, newLines).GetOpCodes() {
		if op.Tag == 'e' {
			marked = append(marked, withMark(' ', newLines[op.J1:op.J2])...)
		} else {
			marked = append(marked, markReplaced(oldLines[op.I1:op.I2], newLines[op.J1:op.J2])...)
		}
	}
	return marked
}

// markReplaced shows an old and a new line that have the same key as one changed line.
func markReplaced(oldLines, newLines []string) []markedLine {
	removed := slices.Clone(oldLines)
	marked := withMark('+', newLines)
	for i, line := range newLines {
		key, _, _ := strings.Cut(line, ": ")
		match := slices.IndexFunc(removed, func(old string) bool { return strings.HasPrefix(old, key+": ") })
		if match >= 0 {
			marked[i] = markedLine{'~', markWords(removed[match], line)}
			removed = slices.Delete(removed, match, match+1)
		}
	}
	return append(withMark('-', removed), marked...)
}

var wordOrSign = regexp.MustCompile(`[\w-]+|.`)

// markWords marks what changed inside a line, as git diff --word-diff does.
func markWords(before, after string) string {
	oldWords := wordOrSign.FindAllString(before, -1)
	newWords := wordOrSign.FindAllString(after, -1)
	var line strings.Builder
	for _, op := range difflib.NewMatcher(oldWords, newWords).GetOpCodes() {
		removed := strings.Join(oldWords[op.I1:op.I2], "")
		added := strings.Join(newWords[op.J1:op.J2], "")
		if op.Tag == 'e' {
			line.WriteString(added)
			continue
		}
		if removed != "" {
			fmt.Fprintf(&line, "[-%s-]", removed)
		}
		if added != "" {
			fmt.Fprintf(&line, "{+%s+}", added)
		}
	}
	return line.String()
}

// writeMarked writes the lines and an empty one. It breaks long JSON ahead of an object.
func writeMarked(out *bytes.Buffer, lines []markedLine) {
	for _, line := range lines {
		pieces := strings.Split(line.text, `{"`)
		row := fmt.Sprintf("  %c %s", line.mark, pieces[0])
		for _, piece := range pieces[1:] {
			if len(row)+len(piece) > demoWidth {
				fmt.Fprintln(out, row)
				row = strings.Repeat(" ", 10)
			}
			row += `{"` + piece
		}
		fmt.Fprintln(out, row)
	}
	fmt.Fprintln(out)
}
