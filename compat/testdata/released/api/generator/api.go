// Package generator declares what has been released. Add to it, and change nothing.
package generator

func WriteDir(dir string, manifests Manifests) error

func (m Manifests) Files() map[string][]byte

// Stack is used only by pointer, so its hidden fields need not stay comparable.
type Stack struct{ _ []byte }

func Parse(file string, data []byte) (*Stack, error)

func (s *Stack) Warnings() []error

type Manifest struct {
	Kind string
	Name string
	YAML []byte
}

type Manifests []Manifest

func (m Manifests) YAML() []byte

func Render(stack *Stack) (Manifests, error)

type Image struct {
	Source string
	Name   string
	Digest string
	Fixed  bool
}

func (i Image) String() string

func Images(stack *Stack) ([]Image, error)
