package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/noclobber/noclobber/internal/testkit"
)

// auditPolicy logs the requests of the controller and its plugin. The log also
// shows a write that changes nothing, which no resourceVersion would.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: ["` + controllerUser + `"]
`

func auditLogPath() string { return filepath.Join(scratch, "audit.log") }

type auditEntry struct {
	Verb, RequestURI, UserAgent string
	ObjectRef                   struct{ Namespace string }
	ResponseStatus              struct{ Code int }
}

// pluginRequests returns the plugin's requests whose entries have the phrase.
func pluginRequests(phrase string) ([]auditEntry, error) {
	text, err := os.ReadFile(auditLogPath())
	if err != nil {
		return nil, err
	}
	var entries []auditEntry
	for line := range bytes.Lines(text) {
		isComplete := bytes.HasSuffix(line, []byte("\n"))
		if !isComplete || !bytes.Contains(line, []byte(phrase)) {
			continue
		}
		var entry auditEntry
		err := json.Unmarshal(line, &entry)
		if err != nil {
			return nil, err
		}
		if entry.UserAgent == pluginName {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// checkNothingWasForbidden shows that the documented permissions are enough,
// even for the requests whose failure the plugin would survive.
func checkNothingWasForbidden() error {
	entries, err := pluginRequests(`"authorization.k8s.io/decision":"forbid"`)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.ResponseStatus.Code == http.StatusForbidden {
			return fmt.Errorf("config/rbac.yaml does not allow %s %s", entry.Verb, entry.RequestURI)
		}
	}
	return nil
}

// countRequests counts the plugin's requests in the namespace that have one of the verbs.
func (s *shop) countRequests(verbs ...string) int {
	s.t.Helper()
	entries, err := pluginRequests(`"namespace":"` + s.namespace + `"`)
	testkit.OK(s.t, err)
	count := 0
	for _, entry := range entries {
		if slices.Contains(verbs, entry.Verb) {
			count++
		}
	}
	return count
}

// expectNoMoreWrites requires the plugin to write nothing, not even an Event, in further syncs.
func (s *shop) expectNoMoreWrites() {
	s.t.Helper()
	writeVerbs := []string{"create", "update", "patch", "delete"}
	s.sync()
	writes := s.countRequests(writeVerbs...)
	reads := s.countRequests("list")
	s.sync()
	if s.countRequests("list") == reads {
		s.t.Fatal("the syncs did not reach the plugin")
	}
	testkit.Equal(s.t, writes, s.countRequests(writeVerbs...))
}
