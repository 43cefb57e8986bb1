//go:build unix

package lockrun

import (
	"errors"
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// watchdogScript prints a line when it is ready. It then exits if it reads a line, or kills the process groups in its
// arguments if it reads EOF.
const watchdogScript = `trap '' HUP INT QUIT TERM USR1 USR2; echo; read -r _ || kill -KILL "$@" 2>/dev/null`

// A watchdog is a shell that kills the program if this process dies, since the lock then expires.
// It is the leader of its own process group.
type watchdog struct {
	shell *exec.Cmd
	stdin io.Writer
}

// startWatchdog returns once the watchdog for groupIDs is ready. The ID 0 means the watchdog's own group.
func startWatchdog(groupIDs ...int) (watchdog, error) {
	shell := exec.Command("/bin/sh", "-c", watchdogScript, "watchdog")
	for _, groupID := range groupIDs {
		shell.Args = append(shell.Args, strconv.Itoa(-groupID))
	}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, stdinErr := shell.StdinPipe()
	stdout, stdoutErr := shell.StdoutPipe()
	startErr := shell.Start()
	if err := errors.Join(stdinErr, stdoutErr, startErr); err != nil {
		return watchdog{}, err
	}
	_, _ = stdout.Read(make([]byte, 1))
	return watchdog{shell: shell, stdin: stdin}, nil
}

// stop makes the watchdog exit without killing any process.
func (w watchdog) stop() {
	_, _ = io.WriteString(w.stdin, "\n")
	_ = w.shell.Wait()
}
