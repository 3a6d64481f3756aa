package nginx

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/sizelimit"
	"github.com/noclobber/noclobber/nginx/internal/keys"
)

// withWantedKeys returns the canary with the wanted weight and rules, and no
// other change. It needs no stable Ingress, no record and no valid Canary, so a
// retreat can always fall back on it. It returns the canary itself if that needs no write.
func (c *call) withWantedKeys(canary *Ingress) *Ingress {
	room := max(sizelimit.MaxBytes, sizelimit.Size(canary.Annotations))
	wanted := c.replaceCanaryKeys(canary, keys.RuleNames)
	// If the annotations are full, the rules are left out first, since only they can be large.
	if sizelimit.Size(wanted) > room {
		c.report.NotApplied(objectName(canary), sizelimit.Check(wanted))
		wanted = c.replaceCanaryKeys(canary, nil)
	}
	if sizelimit.Size(wanted) > room {
		wanted = c.withoutTraffic(canary)
	}
	if maps.Equal(wanted, canary.Annotations) {
		return canary
	}
	updated := canary.DeepCopy()
	updated.Annotations = wanted
	return updated
}

// replaceCanaryKeys returns the canary's annotations with the wanted weight,
// and with the wanted values of the rules that ruleNames lists.
func (c *call) replaceCanaryKeys(canary *Ingress, ruleNames []string) map[string]string {
	prefix := c.prefix
	if !isValidPrefix(prefix) {
		// The API server would refuse the write, so the canary keeps the prefix that it has.
		prefix = keys.NewPrefix(DefaultPrefix).OrWeighted(canary)
	}

	result := map[string]string{}
	for key, value := range canary.Annotations {
		if !prefix.IsCanaryKey(key) {
			result[key] = value
		}
	}
	for _, key := range c.obsoleteKeys(canary) {
		delete(result, key)
	}
	result[prefix.Key(keys.Canary)] = "true"
	result[prefix.Key(keys.Weight)] = strconv.Itoa(c.wanted.Weight)
	if c.WeightTotal >= keys.DefaultTotal {
		result[prefix.Key(keys.Total)] = strconv.Itoa(c.wanted.Total)
	}
	for _, name := range ruleNames {
		value, isWanted := c.keys[c.prefix.Key(name)]
		if isWanted {
			result[prefix.Key(name)] = value
		}
	}
	return result
}

// obsoleteKeys returns the canary keys that go because the owner has changed its prefix.
//
// The changed prefix may be a typo, and nginx may still read the former one. So
// a call that lowers the traffic leaves <former prefix>/canary in place: without
// it, nginx would take the canary for an ordinary Ingress and might serve it to all.
func (c *call) obsoleteKeys(canary *Ingress) []string {
	return slices.DeleteFunc(c.formerKeys(canary), func(key string) bool {
		return c.lowersTraffic && strings.HasSuffix(key, "/"+keys.Canary)
	})
}

// isValidPrefix reports whether the API server accepts keys with this prefix.
func isValidPrefix(p keys.Prefix) bool {
	return annotations.Validate(map[string]string{p.Key(keys.Canary): ""}) == nil
}

// withoutTraffic returns the annotations of a canary that has no room for one
// more byte, without the keys that send it requests.
func (c *call) withoutTraffic(canary *Ingress) map[string]string {
	prefix := c.prefix.OrWeighted(canary)
	result := maps.Clone(canary.Annotations)
	for _, name := range keys.RuleNames {
		delete(result, prefix.Key(name))
	}
	if prefix.Policy(canary.Annotations).Weight > 0 {
		result[prefix.Key(keys.Weight)] = "0"
	}
	return result
}
