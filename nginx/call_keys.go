package nginx

import (
	"maps"
	"strconv"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/sizelimit"
)

// withWantedKeys returns the canary with the wanted weight and rules, and no
// other change. It needs no stable Ingress, no record and no valid Canary, so a
// retreat can always fall back on it. It returns the canary itself if that needs no write.
func (c *call) withWantedKeys(canary *Ingress) *Ingress {
	// Rules are the only keys that can be large, so they are left out if there is no room.
	room := max(sizelimit.MaxBytes, sizelimit.Size(canary.Annotations))
	wanted := c.replaceCanaryKeys(canary, ruleNames)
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
// and with those of the wanted rules that are in rules.
func (c *call) replaceCanaryKeys(canary *Ingress, rules []string) map[string]string {
	prefix := c.prefix
	if !prefix.isValid() {
		prefix = prefixOf(DefaultPrefix).usedBy(canary)
	}
	formerPrefix := prefix.usedBy(canary)

	result := map[string]string{}
	for key, value := range canary.Annotations {
		if !prefix.isCanaryKey(key) && !c.dropsFormerKey(formerPrefix, key) {
			result[key] = value
		}
	}
	result[prefix.key(nameCanary)] = "true"
	result[prefix.key(nameWeight)] = strconv.Itoa(c.wanted.weight)
	if c.WeightTotal >= defaultTotal {
		result[prefix.key(nameTotal)] = strconv.Itoa(c.wanted.total)
	}
	for _, name := range rules {
		value, isWanted := c.keys[c.prefix.key(name)]
		if isWanted {
			result[prefix.key(name)] = value
		}
	}
	return result
}

// isValid reports whether the API server accepts keys with this prefix.
func (p keyPrefix) isValid() bool {
	return annotations.Validate(map[string]string{p.key(nameCanary): ""}) == nil
}

// withoutTraffic returns the annotations of a canary that has no room for one
// more byte, without the keys that send it requests.
func (c *call) withoutTraffic(canary *Ingress) map[string]string {
	prefix := c.prefix.usedBy(canary)
	result := maps.Clone(canary.Annotations)
	for _, name := range ruleNames {
		delete(result, prefix.key(name))
	}
	if prefix.policyOf(canary).weight > 0 {
		result[prefix.key(nameWeight)] = "0"
	}
	return result
}
