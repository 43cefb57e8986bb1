// Package settings has helpers for parsing flags and environment variables.
package settings

import (
	"fmt"
	"slices"
	"strings"
)

// An Error reports an invalid flag or environment variable. It implies that nothing was started or changed.
type Error struct{ error }

// Unwrap returns the cause.
func (e Error) Unwrap() error { return e.error }

// WrapError wraps err in an [Error]. It returns nil if err is nil.
func WrapError(err error) error {
	if err == nil {
		return nil
	}
	return Error{error: err}
}

// SplitList splits a comma-separated setting, and removes surrounding spaces and empty entries.
func SplitList(list string) (entries []string) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		if entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// ParseChoices splits names at commas, converts them to lower case and removes duplicates. It returns an error for a
// name that is not in validNames. kind is the noun for a name in that error, such as "strategy".
func ParseChoices(kind string, names, validNames []string) (choices []string, err error) {
	for _, name := range SplitList(strings.ToLower(strings.Join(names, ","))) {
		if !slices.Contains(validNames, name) {
			return nil, fmt.Errorf("there is no %s %q; choose from %s", kind, name, strings.Join(validNames, ", "))
		}
		if !slices.Contains(choices, name) {
			choices = append(choices, name)
		}
	}
	return choices, nil
}
