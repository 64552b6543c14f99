package catalog

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEntriesAreNamedAfterTheirFiles(t *testing.T) {
	for _, name := range Profiles.Names() {
		assert.Equal(t, name, Profiles.Get(name).Name)
		assert.Subset(t, Runtimes.Names(), Profiles.Get(name).Runtimes)
	}
	for _, name := range Runtimes.Names() {
		assert.Equal(t, name, Runtimes.Get(name).Name)
	}
	for _, name := range Releases.Names() {
		assert.Equal(t, name, Releases.Get(name).Name)
	}
}

func TestReleasesPinEveryImage(t *testing.T) {
	for _, name := range Releases.Names() {
		for field, image := range reflect.ValueOf(Releases.Get(name).Images).Fields() {
			assert.Regexp(t, `:[^/]*[0-9][^/]*$`, image.String(), "%s of %s", field.Name, name)
		}
	}
}
