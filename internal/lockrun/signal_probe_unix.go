//go:build unix

package lockrun

import (
	"errors"
	"io"
	"os/exec"
)

// signalProbeScript prints a line for each line that it reads, and exits on any of the forwarded signals.
const signalProbeScript = `trap '' TSTP TTIN TTOU; trap exit HUP INT QUIT TERM USR1 USR2; ` +
	`while read -r _; do echo; done`

// A signalProbe is a shell in the launcher's process group. It distinguishes a signal to the whole job, such as
// Ctrl-C, from a signal to the launcher alone. The first kind must not be forwarded: the program has already received
// it, and many programs exit immediately on a second SIGINT.
type signalProbe struct {
	shell  *exec.Cmd
	stdin  io.Writer
	stdout io.Reader
}

// startSignalProbe returns nil if the shell cannot be started. A nil probe reports no signal, so all are forwarded.
func startSignalProbe() *signalProbe {
	shell := exec.Command("/bin/sh", "-c", signalProbeScript, "signal-probe")
	stdin, stdinErr := shell.StdinPipe()
	stdout, stdoutErr := shell.StdoutPipe()
	startErr := shell.Start()
	if errors.Join(stdinErr, stdoutErr, startErr) != nil {
		return nil
	}
	return &signalProbe{shell: shell, stdin: stdin, stdout: stdout}
}

// hasReceivedSignal reports whether the shell has exited, by checking whether it still responds.
func (p *signalProbe) hasReceivedSignal() bool {
	if p == nil {
		return false
	}
	_, _ = io.WriteString(p.stdin, "\n")
	_, err := p.stdout.Read(make([]byte, 1))
	return err != nil
}

func (p *signalProbe) stop() {
	if p != nil {
		_ = p.shell.Process.Kill()
		_ = p.shell.Wait()
	}
}
