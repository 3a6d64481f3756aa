package check

import (
	"strings"

	"github.com/noclobber/noclobber/albaction/internal/conditions"
)

// A layout is a JSON member that the load balancer controller reads, with the
// members that it reads inside. For an array, those are each element's members.
type layout struct {
	name    string
	members []layout
}

func object(name string, members ...layout) layout { return layout{name: name, members: members} }

func leaves(names ...string) []layout {
	members := make([]layout, len(names))
	for i, name := range names {
		members[i].name = name
	}
	return members
}

// The name of an outermost layout says in a message what the object is.
var (
	forwardLayout = object("a forward action",
		object("targetGroupARN"),
		object("targetGroupName"),
		object("forwardConfig",
			object("targetGroups", leaves("serviceName", "servicePort", "weight", "targetGroupARN", "targetGroupName")...),
			object("targetGroupStickinessConfig", leaves("enabled", "durationSeconds")...),
		),
	)
	redirectLayout = object("a redirect action",
		object("redirectConfig", leaves("protocol", "host", "port", "path", "query", "statusCode")...),
	)
	fixedResponseLayout = object("a fixed-response action",
		object("fixedResponseConfig", leaves("statusCode", "contentType", "messageBody")...),
	)

	conditionLayouts = map[string]*layout{
		conditions.FieldHost:     conditionLayout(conditions.FieldHost, leaves("values", "regexValues")...),
		conditions.FieldHeader:   conditionLayout(conditions.FieldHeader, leaves("httpHeaderName", "values", "regexValues")...),
		conditions.FieldPath:     conditionLayout(conditions.FieldPath, leaves("values", "regexValues")...),
		conditions.FieldMethod:   conditionLayout(conditions.FieldMethod, object("values")),
		conditions.FieldSourceIP: conditionLayout(conditions.FieldSourceIP, object("values")),
		conditions.FieldQuery:    conditionLayout(conditions.FieldQuery, object("values", leaves("key", "value")...)),
	}

	transformLayouts = map[string]*layout{
		urlRewrite:  transformLayout(urlRewrite, "urlRewriteConfig"),
		hostRewrite: transformLayout(hostRewrite, "hostHeaderRewriteConfig"),
	}
)

func conditionLayout(field string, members ...layout) *layout {
	condition := conditions.Condition{Field: field}
	config := object(condition.ConfigName(), members...)
	return &layout{name: "a condition on " + field, members: []layout{config}}
}

func transformLayout(transformType, configName string) *layout {
	config := object(configName, object("rewrites", leaves("regex", "replace")...))
	return &layout{name: "a " + transformType, members: []layout{config}}
}

// typedMembers are read only by some types of action, condition or transform.
// Common words such as path are left out, since a user's own member may have that name.
var typedMembers = object("", leaves(
	"forwardConfig", "targetGroups", "targetGroupARN", "targetGroupName", "targetGroupStickinessConfig",
	"redirectConfig", "fixedResponseConfig",
	"hostHeaderConfig", "httpHeaderConfig", "httpRequestMethodConfig", "pathPatternConfig", "sourceIpConfig", "queryStringConfig",
	"httpHeaderName", "regexValues",
	"urlRewriteConfig", "hostHeaderRewriteConfig",
)...)

// indexOf returns the place of a member in l.members, or -1. It ignores case, as encoding/json does.
func (l *layout) indexOf(name string) int {
	for i := range l.members {
		if strings.EqualFold(l.members[i].name, name) {
			return i
		}
	}
	return -1
}

// homeOf returns the innermost layout that reads a member, or nil.
func (l *layout) homeOf(name string) *layout {
	for i := range l.members {
		home := l.members[i].homeOf(name)
		if home != nil {
			return home
		}
	}
	if l.indexOf(name) >= 0 {
		return l
	}
	return nil
}
