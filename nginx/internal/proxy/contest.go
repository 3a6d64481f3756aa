package proxy

// A contest is between routes that each want a value for one thing, such as an
// upstream for a location. nginx takes the value of the oldest. A contest keeps
// only two of its routes, which is enough to name an opponent for each.
type contest[V comparable] struct {
	winner Route
	value  V
	// loser is the oldest route that wants another value.
	loser Route
}

// enter adds a route. The order of the calls does not matter.
func (c *contest[V]) enter(r Route, value V) {
	switch {
	case r.isOlderThan(c.winner):
		if value != c.value {
			c.loser = c.winner
		}
		c.winner = r
		c.value = value
	case value != c.value && r.isOlderThan(c.loser):
		c.loser = r
	}
}

// opponent returns the oldest route that wants another value than this one.
func (c *contest[V]) opponent(value V) Route {
	if value != c.value {
		return c.winner
	}
	return c.loser
}
