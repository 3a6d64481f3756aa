// Package testkit holds what the packages' tests share. Only tests import it.
package testkit

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Cases reads testdata/cases.json.
func Cases[T any](t testing.TB) []T {
	t.Helper()
	data, err := os.ReadFile("testdata/cases.json")
	OK(t, err)
	var cases []T
	OK(t, json.Unmarshal(data, &cases))
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	return cases
}

// OK stops the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Equal stops the test on a difference.
func Equal[T any](t testing.TB, want, got T, options ...cmp.Option) {
	t.Helper()
	OK(t, Same(want, got, options...))
}

// Same returns a difference as an error.
func Same[T any](want, got T, options ...cmp.Option) error {
	if reflect.DeepEqual(want, got) {
		return nil
	}
	diff := cmp.Diff(want, got, options...)
	if diff != "" {
		return errors.New("-want +got:\n" + diff)
	}
	return nil
}

// Refused requires an error of the library's shape that mentions each phrase.
func Refused(t testing.TB, err error, phrases ...string) {
	t.Helper()
	if !errors.As(err, new(*field.Error)) {
		t.Fatalf("want a *field.Error about %q, got %v", phrases, err)
	}
	if !slices.IsSorted(strings.Split(err.Error(), "\n")) {
		t.Errorf("causes are not sorted:\n%v", err)
	}
	for _, phrase := range phrases {
		if phrase == "" || !strings.Contains(err.Error(), phrase) {
			t.Errorf("error does not mention %q:\n%v", phrase, err)
		}
	}
}

// Concurrently runs call in many goroutines, for the race detector, and
// requires one result from all.
func Concurrently[T any](t *testing.T, call func() T) {
	t.Helper()
	results := make([]T, 32)
	var group sync.WaitGroup
	for i := range results {
		group.Add(1)
		go func() {
			defer group.Done()
			results[i] = call()
		}()
	}
	group.Wait()
	for _, result := range results {
		Equal(t, results[0], result)
	}
}

// MaxAllocs holds a call to a budget of allocations, except under the race
// detector, which adds its own.
func MaxAllocs(t *testing.T, budget float64, call func()) {
	t.Helper()
	got := testing.AllocsPerRun(20, call)
	if got > budget && !raceEnabled {
		t.Errorf("%v allocations, want at most %v", got, budget)
	}
}

// Disjoint returns an error if a and b share a map, a slice or a pointer.
func Disjoint[A, B any](a A, b B) (err error) {
	seen := map[uintptr]bool{}
	references(reflect.ValueOf(a), func(v reflect.Value) { seen[v.Pointer()] = true })
	references(reflect.ValueOf(b), func(v reflect.Value) {
		if seen[v.Pointer()] {
			err = errors.New("the result shares a " + v.Type().String() + " with the input")
		}
	})
	return err
}

func references(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.Kind() == reflect.Pointer && !v.IsNil() {
			visit(v)
		}
		references(v.Elem(), visit)
	case reflect.Map:
		if !v.IsNil() {
			visit(v)
		}
		for entry := v.MapRange(); entry.Next(); {
			references(entry.Value(), visit)
		}
	case reflect.Slice:
		if v.Cap() > 0 {
			visit(v)
		}
		for i := range v.Len() {
			references(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				references(v.Field(i), visit)
			}
		}
	}
}

// Ptr returns a pointer to a copy of v.
func Ptr[T any](v T) *T { return &v }

// Bench times call as a sub-benchmark.
func Bench(b *testing.B, name string, call func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			call()
		}
	})
}
