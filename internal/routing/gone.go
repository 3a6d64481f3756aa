package routing

// AskOnce wraps a Router's Gone for one call, so that it is asked at most once
// for an owner, since each answer may cost a request. If gone is nil, no owner is gone.
func AskOnce(gone func(owner string) bool) func(owner string) bool {
	if gone == nil {
		return func(string) bool { return false }
	}
	answers := map[string]bool{}
	return func(owner string) bool {
		answer, asked := answers[owner]
		if !asked {
			answer = gone(owner)
			answers[owner] = answer
		}
		return answer
	}
}
