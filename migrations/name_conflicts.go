package migrations

import (
	"strconv"
	"unicode/utf8"
)

// resolveNameConflicts maps each SKU or sale name that must change to its new name. A name must change if isValid
// rejects it, or if it has the same folded key as an earlier element of names.
func resolveNameConflicts(names []string, isValid func(string) bool) (renamed map[string]string) {
	reservedKeys := make(map[string]bool, len(names))
	reserveKey := func(name string) bool {
		key := foldName(name)
		if !isValid(name) || reservedKeys[key] {
			return false
		}
		reservedKeys[key] = true
		return true
	}
	// Reserve the keys of the unchanged names first, so that no new name collides with one of them.
	var conflictingNames []string
	for _, name := range names {
		if !reserveKey(name) {
			conflictingNames = append(conflictingNames, name)
		}
	}
	renamed = map[string]string{}
	for _, name := range conflictingNames {
		for n := 2; renamed[name] == ""; n++ {
			if candidate := appendSuffix(name, "~"+strconv.Itoa(n), isValid); reserveKey(candidate) {
				renamed[name] = candidate
			}
		}
	}
	return renamed
}

// appendSuffix returns name+suffix, with name truncated until isValid accepts the result.
func appendSuffix(name, suffix string, isValid func(string) bool) string {
	for {
		if isValid(name + suffix) {
			return name + suffix
		}
		_, lastRuneBytes := utf8.DecodeLastRuneInString(name)
		name = name[:len(name)-lastRuneBytes]
	}
}
