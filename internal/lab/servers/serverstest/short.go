package serverstest

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

// SkipIfShort skips a test that needs a server or another installed program under `go test -short`.
// The functions that return a shared server call it. A test that starts its own server must call it first.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a server, and -short is set")
	}
}

// ExitIfShort ends the test binary under `go test -short`. It is for the TestMain of a package that tests servers.
func ExitIfShort() {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these tests need servers, and -short is set")
		os.Exit(0)
	}
}
