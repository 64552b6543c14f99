//go:build !windows && (!unix || aix || solaris)

package dirlock

// try takes no lock. gpuloom is not released for these systems, but its Go API builds there.
func try(string) (release func(), err error) {
	return func() {}, nil
}
