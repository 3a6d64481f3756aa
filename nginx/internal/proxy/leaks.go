package proxy

import (
	"fmt"
	"slices"
	"strings"
)

// maxNamedLeaks keeps a message short in any namespace.
const maxNamedLeaks = 5

// Leaks are ordinary routes that nginx splits although no canary has their location.
type Leaks struct {
	Count int
	// oldest is sorted, and has at most maxNamedLeaks routes.
	oldest []Route
}

func (l *Leaks) add(r Route) {
	l.Count++
	position, _ := slices.BinarySearchFunc(l.oldest, r, compareRoutes)
	if position < maxNamedLeaks {
		l.oldest = slices.Insert(l.oldest, position, r)
		l.oldest = l.oldest[:min(l.Count, maxNamedLeaks)]
	}
}

// String names the oldest few routes, and counts the rest.
func (l Leaks) String() string {
	var names []string
	for _, r := range l.oldest {
		names = append(names, r.String())
	}
	if l.Count > len(l.oldest) {
		names = append(names, fmt.Sprintf("%d more", l.Count-len(l.oldest)))
	}
	return strings.Join(names, " and ")
}
