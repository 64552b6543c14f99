package render

import "github.com/gpuloom/gpuloom/internal/plan"

// Pulled is the name by which the stack's pods would pull one of the release's images, whether or not any does.
func Pulled(p *plan.Plan, image string) string {
	return newImageRules(p.Images).resolve(image).String()
}
