package testkit

import (
	"os"
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// BeforeAndAfter decodes the first two YAML blocks of a Markdown page.
func BeforeAndAfter[T any](t *testing.T, path string) (before, after T) {
	t.Helper()
	page, err := os.ReadFile(path)
	OK(t, err)
	blocks := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllSubmatch(page, 2)
	Equal(t, 2, len(blocks))
	OK(t, yaml.UnmarshalStrict(blocks[0][1], &before))
	OK(t, yaml.UnmarshalStrict(blocks[1][1], &after))
	return before, after
}
