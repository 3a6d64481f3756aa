package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/noclobber/noclobber/internal/testkit"
)

const moduleRoot = "../.."

// codeConstants returns the value of each exported Code constant, by the folder of its package.
// A value is a string literal, or another package's constant such as routing.CodeNotApplied.
func codeConstants(t *testing.T) map[string]map[string]ast.Expr {
	constants := map[string]map[string]ast.Expr{}
	isCode := regexp.MustCompile(`^Code[A-Z]`)
	testkit.OK(t, filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != moduleRoot && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "vendor") {
			return filepath.SkipDir
		}
		if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		folder := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), moduleRoot+"/")
		for node := range ast.Preorder(source) {
			spec, isValue := node.(*ast.ValueSpec)
			if !isValue || !isCode.MatchString(spec.Names[0].Name) {
				continue
			}
			if constants[folder] == nil {
				constants[folder] = map[string]ast.Expr{}
			}
			constants[folder][spec.Names[0].Name] = spec.Values[0]
		}
		return nil
	}))
	return constants
}

// textOf follows a constant to its literal.
func textOf(t *testing.T, constants map[string]map[string]ast.Expr, value ast.Expr) string {
	switch typed := value.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(typed.Value)
		testkit.OK(t, err)
		return text
	case *ast.SelectorExpr:
		for folder, byName := range constants {
			target := byName[typed.Sel.Name]
			if target != nil && target != value && filepath.Base(folder) == typed.X.(*ast.Ident).Name {
				return textOf(t, constants, target)
			}
		}
	}
	t.Fatalf("cannot find the text of %#v", value)
	return ""
}

// Each section of the page names its package's folder, and has a table row for each of its codes.
func TestEveryCodeIsDocumented(t *testing.T) {
	constants := codeConstants(t)
	exported := map[string][]string{}
	for folder, byName := range constants {
		if strings.Contains(folder, "internal/") {
			continue
		}
		for _, value := range byName {
			exported[folder] = append(exported[folder], textOf(t, constants, value))
		}
		slices.Sort(exported[folder])
	}

	page, err := os.ReadFile(moduleRoot + "/docs/findings.md")
	testkit.OK(t, err)
	heading := regexp.MustCompile("^## .*\\(`(.+)`\\)$")
	rowWithCauseAndRemedy := regexp.MustCompile("^\\| `([a-z-]+)` \\| .+ \\| .+ \\|$")
	documented := map[string][]string{}
	folder := ""
	for _, line := range splitLines(string(page)) {
		section := heading.FindStringSubmatch(line)
		if section != nil {
			folder = section[1]
		}
		row := rowWithCauseAndRemedy.FindStringSubmatch(line)
		if row != nil {
			documented[folder] = append(documented[folder], row[1])
			slices.Sort(documented[folder])
		}
	}
	testkit.Equal(t, exported, documented)
}
