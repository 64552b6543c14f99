// Package problem describes what is wrong with a user's input.
package problem

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// Problem is one fault, with its cause and cure in Message.
type Problem struct {
	File    string
	Line    int
	Field   string
	Message string
}

func (p Problem) Error() string {
	var parts []string
	switch {
	case p.File != "" && p.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d", p.File, p.Line))
	case p.File != "":
		parts = append(parts, p.File)
	}
	if p.Field != "" {
		parts = append(parts, p.Field)
	}
	return strings.Join(append(parts, p.Message), ": ")
}

// List is every problem of one input, as an error with a line for each.
type List []Problem

func (l List) Error() string { return strings.Join(lists.Map(l, Problem.Error), "\n") }

// Err is the list as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// From returns the problems in an error.
func From(err error) List {
	if list, is := errors.AsType[List](err); is {
		return list
	}
	if one, is := errors.AsType[Problem](err); is {
		return List{one}
	}
	return List{{Message: err.Error()}}
}

// Suggest is the cure for a word that is not among the choices.
func Suggest(word string, choices []string) string {
	if near := Nearest(word, choices); near != "" {
		return DidYouMean(near)
	}
	return "write one of " + strings.Join(choices, ", ")
}

// DidYouMean is the cure that offers one or more likely words.
func DidYouMean(words ...string) string {
	return "did you mean " + strings.Join(lists.Map(words, strconv.Quote), " or ") + "?"
}

// Nearest returns the choice that word is probably a misspelling of, or "".
func Nearest(word string, choices []string) string {
	const longestWord = 100
	if word == "" || len(word) > longestWord {
		return ""
	}
	best, bestDistance := "", 2+len(word)/4
	for _, choice := range choices {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(choice), nil)
		if distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	return best
}
