package nginx

import "github.com/noclobber/noclobber/nginx/internal/keys"

// These are the names of other keys that matter to a canary.
const (
	nameHashBy           = "upstream-hash-by"
	nameAffinity         = "affinity"
	nameAffinityBehavior = "affinity-canary-behavior"
	namePassthrough      = "ssl-passthrough"
)

// upstreamSettings are read from the canary, unlike most settings. Each has the
// value that changes nothing, if there is one.
var upstreamSettings = []struct{ name, defaultValue string }{
	{name: "load-balance", defaultValue: "round_robin"},
	{name: "service-upstream", defaultValue: "false"},
	{name: nameHashBy},
	{name: "upstream-hash-by-subset", defaultValue: "false"},
	{name: "upstream-hash-by-subset-size", defaultValue: "3"},
}

// checkSettings compares the canary with an ordinary Ingress whose traffic it splits.
func (o *objectCheck) checkSettings(stable *Ingress) {
	stableValue := func(name string) string { return stable.Annotations[o.prefix.Key(name)] }
	reportMissing := func(name string) {
		o.Add(CodeMissingSetting, o.keyPath(name),
			"Ingress %q sets %s, but nginx reads that from the canary for the canary's Service; set it here too",
			stable.Name, name)
	}
	for _, setting := range upstreamSettings {
		value := stableValue(setting.name)
		if value != "" && value != setting.defaultValue && !o.has(setting.name) {
			reportMissing(setting.name)
		}
	}

	stableHasAffinity := stableValue(nameAffinity) != ""
	if stableHasAffinity && stableValue(nameAffinityBehavior) == "legacy" && !o.has(nameAffinityBehavior) {
		reportMissing(nameAffinityBehavior)
	}
	if !stableHasAffinity && o.value(nameAffinity) != "" && o.value(nameAffinityBehavior) != "legacy" {
		o.Add(CodeIgnoredAnnotation, o.keyPath(nameAffinity),
			"nginx takes a canary's affinity from Ingress %q, which has none; set it there", stable.Name)
	}
	if keys.IsTrue(stableValue(namePassthrough)) {
		o.Add(CodeIgnoredAnnotation, o.keyPath(keys.Canary),
			"Ingress %q has %s, so nginx does not see its requests and cannot split them; let nginx end TLS",
			stable.Name, namePassthrough)
	}
}
