package nginx_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/noclobber/noclobber/nginx"
)

// This file stands in for the API server and for ingress-nginx. It calls nothing in the library.

const previewHeader = "X-Preview"

// A cluster stores the Ingresses of one namespace.
type cluster struct {
	objects map[string]*Ingress
	clock   int64
}

func newCluster(ingresses ...*Ingress) *cluster {
	c := &cluster{objects: map[string]*Ingress{}}
	for _, ing := range ingresses {
		c.store(ing)
	}
	return c
}

// store adds an Ingress as the newest.
func (c *cluster) store(ing *Ingress) {
	c.clock++
	ing = ing.DeepCopy()
	ing.CreationTimestamp = metav1.NewTime(time.Unix(c.clock, 0))
	c.objects[ing.Name] = ing
}

// list returns the Ingresses, the oldest first.
func (c *cluster) list() []*Ingress {
	return slices.SortedFunc(maps.Values(c.objects), func(a, b *Ingress) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
}

// write makes the writes in the documented order, and refuses what the API server would.
func (c *cluster) write(changes nginx.Changes) error {
	for _, ing := range slices.Concat(changes.Update, changes.Create) {
		errs := apivalidation.ValidateAnnotations(ing.Annotations, nil)
		errs = append(errs, metavalidation.ValidateLabels(ing.Labels, nil)...)
		if len(errs) > 0 {
			return errs.ToAggregate()
		}
	}
	for _, ing := range changes.Update {
		if c.objects[ing.Name] == nil {
			return fmt.Errorf("updating %s, which does not exist", ing.Name)
		}
		c.objects[ing.Name] = ing.DeepCopy()
	}
	for _, ing := range changes.Delete {
		c.remove(ing.Name)
	}
	for _, ing := range changes.Create {
		if c.objects[ing.Name] != nil {
			return fmt.Errorf("creating %s, which exists", ing.Name)
		}
		c.store(ing)
	}
	return nil
}

func (c *cluster) remove(name string) {
	ing := c.objects[name]
	if ing != nil && len(ing.Finalizers) > 0 {
		ing.DeletionTimestamp = &metav1.Time{}
		return
	}
	delete(c.objects, name)
}

// A reach is the most that the canary Service gets of the requests for any one path.
type reach struct {
	// Share is its part of the requests that match no rule.
	Share float64
	// ByRule is true if a header or a cookie can send a request to it.
	ByRule bool
}

// A servedPath is a host and a path, and the Service and port behind them.
type servedPath struct{ url, service, upstream string }

func servedPaths(ing *Ingress) []servedPath {
	var paths []servedPath
	for _, rule := range ing.Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			service := path.Backend.Service
			paths = append(paths, servedPath{rule.Host + path.Path, service.Name, fmt.Sprint(*service)})
		}
	}
	return paths
}

func markedAsCanary(ing *Ingress) bool { return ing.Annotations[prefix+"canary"] == "true" }

// canaryReach builds nginx's tables in nginx's order, and reads where the requests
// for each path go. It leaves out preview.test, which is meant to reach the canary.
func (c *cluster) canaryReach() reach {
	const service = "shop-next"

	// The oldest Ingress that has an upstream says whether it is a canary's, and gives its weight.
	definedBy := map[string]*Ingress{}
	served := map[string]servedPath{}
	for _, ing := range c.list() {
		for _, path := range servedPaths(ing) {
			definedBy[path.upstream] = cmp.Or(definedBy[path.upstream], ing)
			if !markedAsCanary(definedBy[path.upstream]) {
				served[path.url] = cmp.Or(served[path.url], path)
			}
		}
	}
	// An upstream has only the first canary that matches one of its paths.
	alternative := map[string]servedPath{}
	for _, ing := range c.list() {
		for _, path := range servedPaths(ing) {
			primary, isServed := served[path.url]
			if markedAsCanary(ing) && isServed && primary.upstream != path.upstream {
				alternative[primary.upstream] = cmp.Or(alternative[primary.upstream], path)
			}
		}
	}

	var most reach
	for url, primary := range served {
		if primary.service == service && url != "preview.test/" {
			most.Share = 1
		}
		canary := alternative[primary.upstream]
		if canary.service != service || !markedAsCanary(definedBy[canary.upstream]) {
			continue
		}
		annotations := definedBy[canary.upstream].Annotations
		weight, _ := strconv.Atoi(annotations[prefix+"canary-weight"])
		total, _ := strconv.Atoi(annotations[prefix+"canary-weight-total"])
		most.Share = max(most.Share, float64(weight)/float64(max(total, 100)))
		if annotations[prefix+"canary-by-header"] != "" || annotations[prefix+"canary-by-cookie"] != "" {
			most.ByRule = true
		}
	}
	return most
}
