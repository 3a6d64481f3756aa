package weights

import (
	"fmt"

	"github.com/noclobber/noclobber/albaction/internal/draft"
	"github.com/noclobber/noclobber/albaction/internal/forward"
	"github.com/noclobber/noclobber/albaction/internal/rules"
	"github.com/noclobber/noclobber/internal/fault"
)

// checkLogin refuses an action's new text if that turns off the login of its
// lone Service. An action without groups counts as having only stable.
func checkLogin(d *draft.Draft, old *forward.Action, stable forward.Backend, text string) error {
	lone := stable
	if len(old.Groups) == 1 {
		lone = old.Groups[0].Backend
	}
	if len(old.Groups) > 1 || d.Services.Get(lone.Service) == nil {
		return nil
	}
	next, err := forward.Parse(old.Key, text)
	if err != nil {
		return err
	}

	prefix := rules.ActionKey(old.Key).Prefix()
	before := d.Services.LoginOf(d.Ingress(), prefix, []forward.Backend{lone})
	after := d.Services.LoginOf(d.Ingress(), prefix, next.Backends())
	if after.Keeps(before) {
		return nil
	}
	return fault.Invalid(old.GroupsPath(), "%s", secondGroupEndsLogin(lone))
}

func secondGroupEndsLogin(lone forward.Backend) string {
	return fmt.Sprintf("the login that Service %q demands applies only while it is the action's only group; "+
		"move its auth annotations to the Ingress", lone.Service)
}
