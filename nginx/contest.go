package nginx

// contests holds, for each key, the routes that want a value for it. nginx
// takes the value of the oldest.
type contests[K, V comparable] map[K]*contest[V]

// A contest keeps only two of its routes, which is enough to name an opponent for each.
type contest[V comparable] struct {
	oldest route
	value  V
	// dissenter is the oldest route that wants another value, or nil.
	dissenter *route
}

// enter adds a route. Routes must be entered from the oldest to the newest.
func (c contests[K, V]) enter(key K, r route, value V) {
	present := c[key]
	if present == nil {
		c[key] = &contest[V]{oldest: r, value: value}
	} else if present.dissenter == nil && present.value != value {
		dissenter := r
		present.dissenter = &dissenter
	}
}

// opponent returns a route that wants another value than this one, or nil.
func (c *contest[V]) opponent(value V) *route {
	if value != c.value {
		return &c.oldest
	}
	return c.dissenter
}
