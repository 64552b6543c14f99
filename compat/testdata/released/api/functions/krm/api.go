// Package krm declares what has been released. Add to it, and change nothing.
package krm

import "io"

func Run(stdin io.Reader, stdout, stderr io.Writer) (err error)
