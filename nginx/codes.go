package nginx

import (
	"github.com/noclobber/noclobber"
	"github.com/noclobber/noclobber/internal/routing"
)

// Finding is something that nginx would silently ignore, or traffic going where nobody asked.
type Finding = noclobber.Finding

// These are the codes of the findings of [Check]. A [Router] gives them too.
const (
	// CodeInvalidCanary is for a value that nginx blanks or misreads, a key with two
	// prefixes, and a canary that nginx drops or fails on. A Router also gives it
	// for an invalid [Canary].
	CodeInvalidCanary = "invalid-canary"
	// CodeIgnoredAnnotation is for an annotation that has no effect where it is.
	CodeIgnoredAnnotation = "ignored-annotation"
	// CodeMissingSetting is for a setting of the stable Ingress that nginx reads
	// from the canary, when the canary lacks it.
	CodeMissingSetting = "missing-setting"
	// CodeMissingService is for a canary's Service or port that does not exist.
	CodeMissingService = "missing-service"
	// CodeWrongClass is for a canary whose class, by its name, is another controller's.
	CodeWrongClass = "wrong-class"
	// CodeUnmatchedPath is for a canary's host, path and path type that no ordinary Ingress has.
	CodeUnmatchedPath = "unmatched-path"
	// CodeWrongStable is for a canary that may split the traffic of another Service than the one meant.
	CodeWrongStable = "wrong-stable"
	// CodeLeakedTraffic is for a path that the canary lacks, and that nginx
	// splits because it has the stable Service and port.
	CodeLeakedTraffic = "leaked-traffic"
	// CodeSharedUpstream is for a canary's Service and port that an ordinary Ingress also routes to.
	CodeSharedUpstream = "shared-upstream"
	// CodeConflictingCanaries is for canaries that have one Service and port, and different canary keys.
	CodeConflictingCanaries = "conflicting-canaries"
	// CodeSecondCanary is for two canary Services on one stable Service and port.
	CodeSecondCanary = "second-canary"
)

// Only a [Router] gives findings with these codes.
const (
	// CodeNotApplied is for an Ingress that does not have what the call asked for.
	CodeNotApplied = routing.CodeNotApplied
	// CodeStaleCanary is for a canary that has the wanted weight and rules,
	// but whose other annotations and labels could not be updated.
	CodeStaleCanary = "stale-canary"
)
