package serverstest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// MainWithProgram is like [Main], for tests that run `seckill`. install must write the executable to path, whose
// directory is prepended to PATH. Inherited SECKILL_ variables are unset.
func MainWithProgram(m *testing.M, install func(path string) error) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SECKILL_") {
			_ = os.Unsetenv(name)
		}
	}
	directory, err := os.MkdirTemp("", "seckill-program-")
	if err == nil {
		err = errors.Join(
			install(filepath.Join(directory, "seckill")),
			os.Setenv("PATH", directory+string(os.PathListSeparator)+os.Getenv("PATH")),
			os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0"))
	}
	exitCode := 1
	if err == nil {
		exitCode = runTests(m)
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(directory)
	os.Exit(exitCode)
}

// A CommandResult is the exit code and output of a command.
type CommandResult struct {
	ExitCode       int
	Stdout, Stderr string
}

func (r CommandResult) String() string { return r.Stdout + r.Stderr }

// RunCommand runs the command that [NewCommand] returns for args, and waits for it to exit.
func RunCommand(t testing.TB, args ...string) CommandResult {
	t.Helper()
	cmd := NewCommand(t, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		_, exited := errors.AsType[*exec.ExitError](err)
		require.True(t, exited, err)
	}
	return CommandResult{ExitCode: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// NewCommand returns a command that is not yet started. Leading NAME=value args are environment variables.
func NewCommand(t testing.TB, args ...string) *exec.Cmd {
	programIndex := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
	cmd := exec.CommandContext(t.Context(), args[programIndex], args[programIndex+1:]...)
	cmd.Env = append(os.Environ(), args[:programIndex]...)
	return cmd
}
