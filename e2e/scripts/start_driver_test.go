package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	repoDir   = "/etc/yum.repos.d"
	caDir     = "/etc/pki/ca-trust/source/anchors"
	caCommand = "/usr/bin/update-ca-trust"
	installer = "/usr/local/bin/nvidia-driver"
)

// mirroredDriver returns the driver container of a spec with a package mirror and a CA.
func mirroredDriver(t *testing.T) *kubelet.Container {
	t.Helper()
	pod := newNode(t).Pod(stack.Example(t, "rhel-crio"), rhel9Driver)
	pod.Supply("package-mirror", files{"mirror.repo": "mirror", "with space.repo": "spaced", "ubi.repo": "replaced"})
	pod.Supply("company-ca", files{"root.pem": "root", "issuing ca": "issuing"})
	container := pod.Container(driver)
	container.Image.Write(repoDir+"/cuda.repo", "the image's")
	container.Image.Write(repoDir+"/ubi.repo", "the image's")
	container.Image.Mkdir(caDir)
	return container
}

func TestDriverStartsDirectlyWithNoMirrorOrCA(t *testing.T) {
	t.Parallel()
	container := newNode(t).Pod(stack.Example(t, "rhel"), rhel9Driver).Container(driver)
	program := container.Image.Stub(installer, reply{Code: 7})

	assert.Equal(t, 7, container.Run().Code, "the installer's exit status must be the container's")
	assert.Equal(t, []string{"init"}, onlyCall(t, program).Args)
}

func TestDriverGetsRepositoriesBesideTheImagesOwn(t *testing.T) {
	t.Parallel()
	container := mirroredDriver(t)
	trust := container.Image.Stub(caCommand, reply{})
	program := container.Image.Stub(installer, hangs)

	container.Start().Await("the installer", program.Called)

	assert.Equal(t, files{
		"cuda.repo": "the image's", "ubi.repo": "replaced", "mirror.repo": "mirror", "with space.repo": "spaced",
	}, container.Image.List(repoDir))
	assert.Len(t, trust.Calls(), 1)
	assert.Equal(t, []string{"init"}, onlyCall(t, program).Args)
}

func TestCertificatesAreInPlaceWhenTrustIsUpdated(t *testing.T) {
	t.Parallel()
	container := mirroredDriver(t)
	trust := container.Image.Stub(caCommand, hangs)

	container.Start().Await("update-ca-trust", trust.Called)

	assert.Equal(t, files{"root.pem.crt": "root", "issuing ca.crt": "issuing"}, container.Image.List(caDir))
}

func TestDriverDoesNotStartIfTrustCannotBeUpdated(t *testing.T) {
	t.Parallel()
	container := mirroredDriver(t)
	container.Image.Stub(caCommand, reply{Code: 3})
	program := container.Image.Stub(installer, reply{})

	assert.Equal(t, 3, container.Run().Code)
	assert.Empty(t, program.Calls())
}
