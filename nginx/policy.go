package nginx

import (
	"strconv"
	"strings"

	"github.com/noclobber/noclobber/internal/routing"
)

// A policy is what a canary's keys tell nginx about the requests that it gets.
type policy struct {
	weight, total int
	rules         rules
}

// rules send requests to a canary at any weight.
type rules struct{ header, headerValue, headerPattern, cookie string }

func (p keyPrefix) policyOf(ing *Ingress) policy { return p.readPolicy(ing.Annotations) }

// readPolicy reads the keys as nginx does: a total is at least 100, and a
// weight that is not a number is 0.
func (p keyPrefix) readPolicy(annotations map[string]string) policy {
	total := max(readNumber(annotations[p.key(nameTotal)]), defaultTotal)
	weight := max(readNumber(annotations[p.key(nameWeight)]), 0)
	return policy{
		weight: min(weight, total),
		total:  total,
		rules: rules{
			header:        strings.TrimSpace(annotations[p.key(nameHeader)]),
			headerValue:   strings.TrimSpace(annotations[p.key(nameHeaderValue)]),
			headerPattern: strings.TrimSpace(annotations[p.key(nameHeaderPattern)]),
			cookie:        strings.TrimSpace(annotations[p.key(nameCookie)]),
		},
	}
}

func readNumber(value string) int {
	if value == "" {
		return 0 // Atoi would allocate an error for this, the commonest case.
	}
	number, err := strconv.Atoi(value)
	if err != nil {
		return 0
	}
	return number
}

func (p policy) share() routing.Share {
	return routing.Share{Weight: int64(p.weight), Total: int64(p.total)}
}

func (p policy) fraction() float64 { return float64(p.weight) / float64(p.total) }

func (p policy) outweighs(other policy) bool { return p.fraction() > other.fraction() }

// An effect is a policy in a form that is equal for 10 of 100 and 100 of 1000.
type effect struct {
	fraction float64
	rules    rules
}

func (p policy) effect() effect { return effect{p.fraction(), p.rules} }

// sendsRequests reports whether any request can reach the canary.
func (p policy) sendsRequests() bool {
	return p.weight > 0 || p.rules.header != "" || p.rules.cookie != ""
}
