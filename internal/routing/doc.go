// Package routing holds the rules that every Router shares, whatever kind of
// object it edits: which objects a call is about ([Select]), whether the call
// adds traffic or takes it back ([Step]), and what a fault then means ([Report]).
package routing
