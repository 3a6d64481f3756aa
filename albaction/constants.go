package albaction

import (
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/rules"
)

const (
	// DefaultPrefix is the annotation prefix that the load balancer controller reads.
	DefaultPrefix = "alb.ingress.kubernetes.io"
	// RecordKey is the annotation that says what each owner controls on an Ingress.
	RecordKey = "noclobber/alb"
	// ArgoRecordKey is the annotation in which argo-rollouts keeps the same.
	ArgoRecordKey = "rollouts.argoproj.io/managed-alb-annotations"
)

// These mark the refusals whose remedy may be a change to the call, so that a
// program can name its own flag or field. Test for them with errors.Is.
var (
	// ErrNotRouted means that no backend uses the action. See [Split].Actions.
	ErrNotRouted = rules.ErrNotRouted
	// ErrPort means that a Service's port is not known, or that the action has
	// the Service only on another port. See [Target].Port.
	ErrPort = forward.ErrPort
	// ErrUsersGroup means that a group which the call does not name has no
	// weight, or that its share would change. See [Split].Remove and [Split].Total.
	ErrUsersGroup = forward.ErrUsersGroup
)
