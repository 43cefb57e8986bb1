// Package version reports the version of the build.
package version

import (
	"cmp"
	"runtime/debug"
)

// stamped is set with -ldflags -X in a build that has no git history.
var stamped string

// String returns stamped if it is set. Otherwise it returns the module version in the build info, which is a tag, or a
// pseudo-version with the commit's time and hash.
func String() string {
	var moduleVersion string
	if build, ok := debug.ReadBuildInfo(); ok {
		moduleVersion = build.Main.Version
	}
	return cmp.Or(stamped, moduleVersion, "(devel)")
}
