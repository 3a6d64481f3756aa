package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/noclobber/noclobber/annotations"
	"github.com/noclobber/noclobber/internal/testkit"
	"github.com/noclobber/noclobber/svcfields"
)

// A sharedService is a Service that its owner, a second controller and a person edit.
type sharedService struct {
	t      *testing.T
	client client.Client
	rand   testkit.Rand
	counts map[string]int

	headless bool
	stored   *corev1.Service
	model    fieldModel
	// manifest is what the owner wants. extras are the optional fields that the
	// second controller wants wherever they apply.
	manifest specFields
	extras   specFields
}

func (s *sharedService) genOptionalFields(oneIn int) specFields {
	fields := specFields{}
	for _, field := range optionalFields {
		if s.rand.OneIn(oneIn) {
			fields[field.name] = testkit.Pick(s.rand, field.values...)
		}
	}
	return fields
}

// addApplicable keeps spec valid: it adds only the fields that apply to it.
func addApplicable(spec, fields specFields) {
	for _, field := range optionalFields {
		if fields[field.name] != "" && field.appliesTo(spec) {
			spec[field.name] = fields[field.name]
		}
	}
}

func (s *sharedService) genManifest() specFields {
	r := s.rand
	manifest := specFields{
		"type":     testkit.Pick(r, `"ClusterIP"`, `"NodePort"`, `"LoadBalancer"`, `"LoadBalancer"`, `"LoadBalancer"`, `"ExternalName"`),
		"selector": `{"app":"shop"}`,
		"ports": testkit.Pick(r,
			`[{"name":"web","port":80,"targetPort":8000}]`,
			`[{"name":"http","port":80,"targetPort":8000}]`,
			`[{"name":"tls","port":443,"targetPort":8001},{"name":"web","port":80,"targetPort":8000}]`),
	}
	if onExternalName(manifest) {
		manifest["externalName"] = `"a.example.org"`
	} else if s.headless {
		manifest["type"] = `"ClusterIP"`
		manifest["clusterIP"] = `"None"`
	}
	addApplicable(manifest, s.genOptionalFields(5))
	return manifest
}

// secondManifest has the stored type and ports, as a second controller's must.
func (s *sharedService) secondManifest() specFields {
	stored := fieldsOf(s.t, s.stored)
	manifest := specFields{"type": stored["type"], "ports": stored["ports"], "selector": `{"hash":"abc"}`}
	addApplicable(manifest, s.extras)
	return manifest
}

func (fields specFields) service(t *testing.T) *corev1.Service {
	var members []string
	for name, value := range fields {
		members = append(members, name+": "+value)
	}
	return parse[corev1.Service](t, "{metadata: {name: shared}, spec: {"+strings.Join(members, ", ")+"}}")
}

// reconcile merges as a controller would, and holds the result to the model.
func (s *sharedService) reconcile(options annotations.Options, wanted specFields) (wrote bool) {
	t := s.t
	before := specFields{}
	if s.stored != nil {
		before = fieldsOf(t, s.stored)
	}
	story := fmt.Sprintf("%+v\nstored: %v\nwanted: %v\nclaims: %v", options, before, wanted, s.model)
	desired := wanted.service(t)
	merged, changed, err := svcfields.MergeFields(s.stored, desired, options)
	if s.model.isContested(options.Owner, before, wanted) && !options.Force {
		if !errors.Is(err, annotations.ErrNotOwned) {
			t.Fatalf("want ErrNotOwned, got %v\n%s", err, story)
		}
		s.counts["ErrNotOwned"]++
		return false
	}
	if err == nil && changed {
		err = s.write(desired, merged)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, story)
	}

	after := fieldsOf(t, s.stored)
	testkit.Equal(t, wanted["type"], after["type"])
	for _, field := range optionalFields {
		want := s.model.expect(field, options.Owner, before, wanted, after)
		if after[field.name] != want {
			t.Fatalf("%s is %q, want %q\n%s", field.name, after[field.name], want, story)
		}
	}
	return changed
}

// write sends merged, and requires the write to be needed and to move nothing.
func (s *sharedService) write(desired, merged *corev1.Service) error {
	s.counts["writes"]++
	before := s.stored
	s.stored = merged
	if before == nil {
		return s.client.Create(s.t.Context(), merged)
	}
	if before.Spec.Type != merged.Spec.Type {
		s.counts["type changes"]++
	}
	err := s.client.Update(s.t.Context(), merged)
	switch {
	case err != nil:
		return err
	case merged.ResourceVersion == before.ResourceVersion:
		return errors.New("the write changed nothing")
	case silentlyMoved(&before.Spec, &desired.Spec, &merged.Spec):
		return errors.New("an address or port moved")
	}
	return nil
}

// personPatches sends a merge patch. A person's patch may be invalid.
func (s *sharedService) personPatches(patch string) {
	err := s.client.Patch(s.t.Context(), s.stored.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)))
	if apierrors.IsInvalid(err) {
		return
	}
	testkit.OK(s.t, err)
	s.counts["edits by the person"]++
	stored := &corev1.Service{}
	testkit.OK(s.t, s.client.Get(s.t.Context(), client.ObjectKeyFromObject(s.stored), stored))
	s.stored = stored
}

func (s *sharedService) step() {
	r := s.rand
	switch r.Intn(12) {
	case 0, 1, 2, 3:
		s.manifest = s.genManifest()
		s.reconcile(annotations.Options{Owner: "shop", Force: r.OneIn(3)}, s.manifest)
	case 4, 5:
		s.extras = s.genOptionalFields(6)
		s.reconcile(annotations.Options{Owner: "second", Force: r.OneIn(3)}, s.secondManifest())
	case 6:
		s.personPatches(`{"metadata":{"annotations":{"noclobber/service":null}}}`)
		clear(s.model)
	case 7:
		s.personPatches(`{"metadata":{"annotations":{"service.beta.kubernetes.io/load-balancer-source-ranges":"10.0.0.0/8"}}}`)
	default:
		field := testkit.Pick(r, optionalFields...)
		value := testkit.Pick(r, field.values...)
		if r.OneIn(4) {
			value = "null"
		}
		s.personPatches(fmt.Sprintf(`{"spec":{%q:%s}}`, field.name, value))
	}
}

// settle runs both controllers until neither writes. One may have to wait for
// the other to give up a field, so that can take a third round.
func (s *sharedService) settle() {
	for range 3 {
		ownerWrote := s.reconcile(annotations.Options{Owner: "shop"}, s.manifest)
		secondWrote := s.reconcile(annotations.Options{Owner: "second"}, s.secondManifest())
		if !ownerWrote && !secondWrote {
			return
		}
	}
	s.t.Fatalf("a write loop\nthe owner: %v\nthe second controller: %v", s.manifest, s.extras)
}

func TestMergeFieldsBesideOthers(t *testing.T) {
	const (
		sequences = 100
		steps     = 20
	)
	counts := map[string]int{}
	for i := range int64(sequences) {
		seed := testkit.Seed(t)*sequences + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			_, c := newNamespace(t, nil)
			s := &sharedService{t: t, client: c, rand: testkit.NewRand(seed), counts: counts, model: fieldModel{}}
			s.headless = s.rand.OneIn(6)
			s.manifest = s.genManifest()
			s.reconcile(shopOwner, s.manifest)
			for range steps {
				s.step()
				s.settle()
			}
			testkit.OK(t, c.Delete(t.Context(), s.stored))
		})
	}
	t.Logf("%d sequences of %d steps: %v", sequences, steps, counts)
	testkit.Equal(t, 4, len(counts)) // the generator reaches every kind of event
}
