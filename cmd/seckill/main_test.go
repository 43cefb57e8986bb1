package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/seckill/internal/lab/servers/serverstest"
)

// TestMain runs main if the test binary is invoked with a seckill command, so that the tests need no separate build.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		main()
	}
	serverstest.MainWithProgram(m, func(path string) error {
		self, err := os.Executable()
		return errors.Join(err, os.Symlink(self, path))
	})
}

var discardTerminal = terminal{out: io.Discard, err: io.Discard}

var execute = serverstest.RunCommand

func TestServiceDoesNotImportTheLab(t *testing.T) {
	result := execute(t, "go", "list", "-deps", "../../internal/service")
	require.Contains(t, result.Stdout, "internal/handler", result)
	assert.NotContains(t, result.Stdout, "internal/lab")
	assert.NotContains(t, result.Stdout, "toxiproxy")
}
