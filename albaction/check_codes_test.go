package albaction_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"

	"github.com/noclobber/noclobber/internal/testkit"
)

// constantsIn returns the literal value of each constant in a Go file.
func constantsIn(t *testing.T, path string) map[string]string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	testkit.OK(t, err)
	values := map[string]string{}
	for node := range ast.Preorder(file) {
		spec, isSpec := node.(*ast.ValueSpec)
		if isSpec {
			values[spec.Names[0].Name] = spec.Values[0].(*ast.BasicLit).Value
		}
	}
	return values
}

func TestCheckPublishesEveryCode(t *testing.T) {
	published := constantsIn(t, "codes.go")
	testkit.Equal(t, `"invalid-action"`, published["CodeInvalidAction"])
	testkit.Equal(t, constantsIn(t, "internal/check/codes.go"), published)
}
