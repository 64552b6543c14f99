package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// Survey reads as much of a cluster as the user may, and notes what it could not.
type Survey struct {
	Context context.Context
	Client  *Client
	// Forbidden are the permissions that were missing.
	Forbidden []string
	// Err is the first other failure. Once it is set, Visit makes no more requests.
	Err error
}

// Outcome is how one read ended.
type Outcome int

// The outcomes.
const (
	Read Outcome = iota
	NotServed
	Unread
)

// Visit is Each for a survey.
func Visit[T any](s *Survey, r Resource, fields string, visit func(*T)) Outcome {
	if s.Err != nil {
		return Unread
	}
	return s.Note(Each(s.Context, s.Client, r, fields, func(item *T) error {
		visit(item)
		return nil
	}))
}

// Note records the error, if any, of a read that was made in another way.
func (s *Survey) Note(err error) Outcome {
	switch forbidden, is := errors.AsType[*Forbidden](err); {
	case err == nil:
		return Read
	case errors.Is(err, ErrNotFound):
		return NotServed
	case !is:
		s.Err = cmp.Or(s.Err, err)
	case !slices.Contains(s.Forbidden, forbidden.Permission):
		s.Forbidden = append(s.Forbidden, forbidden.Permission)
	}
	return Unread
}
