package check

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/internal/model"
)

const claimKind, templateKind = "ResourceClaim", "ResourceClaimTemplate"

type claimName struct{ kind, name string }

// claim is a ResourceClaim, or a template of one.
type claim struct {
	namespace string
	// requests has, for each request, the DeviceClasses of which any will do.
	requests [][]string
}

// addClaim reads any version of the API. The first has the class in the request itself, and later ones have it under exactly.
func (m *Manifests) addClaim(object unstructured.Unstructured) error {
	var parsed struct {
		Requests []struct {
			DeviceClassName string
			Exactly         struct{ DeviceClassName string }
			FirstAvailable  []struct{ DeviceClassName string }
		}
	}
	path := []string{"spec", "devices"}
	if object.GetKind() == templateKind {
		path = slices.Insert(path, 0, "spec")
	}
	devices, _, err := unstructured.NestedFieldNoCopy(object.Object, path...)
	if err := cmp.Or(err, convert(devices, &parsed)); err != nil {
		return err
	}
	c := claim{namespace: object.GetNamespace()}
	for _, r := range parsed.Requests {
		var classes []string
		for _, choice := range r.FirstAvailable {
			classes = append(classes, choice.DeviceClassName)
		}
		if classes == nil {
			classes = []string{cmp.Or(r.Exactly.DeviceClassName, r.DeviceClassName)}
		}
		c.requests = append(c.requests, slices.Compact(classes))
	}
	if m.claims == nil {
		m.claims = map[claimName][]claim{}
	}
	name := claimName{object.GetKind(), object.GetName()}
	m.claims[name] = append(m.claims[name], c)
	m.claimCount++
	return nil
}

// claimedBy returns the classes of each request for a GPU in the pod's claims, and says what cannot be judged of the rest.
func (m *Manifests) claimedBy(pod Pod) (requests [][]string, unjudged []string) {
	for _, ref := range pod.Spec.ResourceClaims {
		name := claimName{templateKind, ptr.Deref(ref.ResourceClaimTemplateName, "")}
		if ref.ResourceClaimName != nil {
			name = claimName{claimKind, *ref.ResourceClaimName}
		}
		// A manifest that names no namespace may be applied to any.
		i := slices.IndexFunc(m.claims[name], func(c claim) bool { return c.namespace == pod.namespace || c.namespace == "" || pod.namespace == "" })
		if i < 0 {
			unjudged = append(unjudged, "the "+name.kind+" "+name.name+", which is not among the workloads")
			continue
		}
		for _, classes := range m.claims[name][i].requests {
			if j := slices.IndexFunc(classes, func(class string) bool { return model.VendorOfClass(class) == nil }); j >= 0 {
				unjudged = append(unjudged, "the class "+classes[j]+", which is no vendor's class of GPUs")
			} else {
				requests = append(requests, classes)
			}
		}
	}
	return requests, unjudged
}

// offersClass reports whether the node will have a DRA driver for one of a vendor's classes: ours, or another that the cluster shows.
func (f *forecast) offersClass(n *node, class string) bool {
	driver := model.VendorOfClass(class).Doing(model.OffersClaims)
	return slices.ContainsFunc(n.pods, func(w *workload) bool { return w.component == driver }) && f.Has("DeviceClass", class) ||
		slices.ContainsFunc(f.foreign, func(w *workload) bool { return w.component == driver && w.fits(n) })
}
