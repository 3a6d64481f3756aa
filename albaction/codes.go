package albaction

// The codes of the findings that [Check] gives.
const (
	// CodeInvalidAction means that the load balancer controller or AWS cannot use
	// an action, which stops the whole IngressGroup. Correct the member that the
	// finding names, or remove the annotation.
	CodeInvalidAction = "invalid-action"

	// CodeInvalidConditions means that the load balancer controller cannot use a
	// conditions annotation, which stops the whole IngressGroup. Correct the
	// condition that the finding names.
	CodeInvalidConditions = "invalid-conditions"

	// CodeAWSLimit means that AWS refuses a rule: it has too many target groups,
	// condition values or wildcards, or a weight, a duration or a header is out of
	// range. Bring it within the limit that the finding gives.
	CodeAWSLimit = "aws-limit"

	// CodeStickinessRequired means that an action has several groups and
	// target-group-attributes makes their targets sticky. AWS then needs group
	// stickiness too. Enable targetGroupStickinessConfig, with a duration.
	CodeStickinessRequired = "stickiness-required"

	// CodeMissingService means that a backend or a target group names a Service or
	// a port that does not exist. Create it, or correct the name.
	CodeMissingService = "missing-service"

	// CodeMissingAction means that a backend has the port name use-annotation and
	// no action of its name exists, so requests get a 503. Add the annotation.
	CodeMissingAction = "missing-action"

	// CodeUnusedAction means that no backend uses an action, so it has no effect.
	// Add a backend with the action's name and the port name use-annotation, or
	// remove the annotation.
	CodeUnusedAction = "unused-action"

	// CodeDroppedCondition means that a condition has no effect, because its field
	// is unknown or no path uses it. Correct the field, add a path, or remove it.
	CodeDroppedCondition = "dropped-condition"

	// CodeAuthDisabled means that requests skip a login that a Service asks for. A
	// Service's auth annotations apply only while it is its action's only group.
	// Move them to the Ingress.
	CodeAuthDisabled = "auth-disabled"

	// CodeUncontrolledWeight means that a group takes traffic beside those of the
	// action's owner, and keeps it on an abort. Set its weight to 0 unless that is meant.
	CodeUncontrolledWeight = "uncontrolled-weight"

	// CodeUnreadableRecord means that an ownership record is broken, or comes from
	// a newer release. Upgrade the program that reads it, or restore the annotation.
	CodeUnreadableRecord = "unreadable-record"

	// CodeTooLarge means that the annotations exceed the API server's 256 KiB.
	// Nothing else is checked. Shorten them, or split the Ingress.
	CodeTooLarge = "too-large"
)
