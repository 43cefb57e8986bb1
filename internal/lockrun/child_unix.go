//go:build unix

package lockrun

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// descendantPollInterval is how often the remaining descendants of a program are polled after it has exited.
// No system call reports the exit of the last one.
const descendantPollInterval = 10 * time.Millisecond

// listForwardedSignals omits the signals that this process was started with ignored, as under nohup.
func listForwardedSignals() []os.Signal {
	signals := []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
	}
	return slices.DeleteFunc(signals, signal.Ignored)
}

// A processSet is a program and its descendants.
type processSet interface {
	sendSignal(os.Signal)
	hasProcesses() bool
}

// A child is a running program. It is signalled and waited for together with its descendants.
type child struct {
	pid       int
	processes processSet
	wasKilled atomic.Bool // SIGKILL has been sent
}

// startChild starts cmd. The caller must call cleanUp after the program has exited.
func startChild(cmd *exec.Cmd, hasLauncher bool) (started *child, cleanUp func(), err error) {
	becomeSubreaper()
	if hasLauncher {
		started, err = startInShellJob(cmd)
		return started, func() {}, err
	}
	return startInProcessGroup(cmd)
}

// wait returns the program's exit status after the program and all its descendants have exited.
func (c *child) wait() (int, error) {
	exitStatus, err := c.waitForProgram()
	if err == nil {
		c.waitForDescendants()
	}
	return exitStatus, err
}

// waitForProgram returns the program's exit status. Meanwhile it also reaps adopted orphans.
func (c *child) waitForProgram() (int, error) {
	var status syscall.WaitStatus
	for {
		exitedPID, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
		if exitedPID == c.pid {
			break
		}
	}
	if status.Signaled() {
		return statusSignalBase + int(status.Signal()), nil
	}
	return status.ExitStatus(), nil
}

func (c *child) waitForDescendants() {
	for c.processes.hasProcesses() {
		reapedPID, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if reapedPID > 0 {
			continue
		}
		if c.wasKilled.Load() {
			c.processes.sendSignal(syscall.SIGKILL) // a process may have forked just before it was killed
		}
		time.Sleep(descendantPollInterval)
	}
}

func (c *child) sendSignal(received os.Signal) {
	if received == syscall.SIGKILL {
		c.wasKilled.Store(true)
	}
	c.processes.sendSignal(received)
}

// terminate sends SIGTERM, and SIGKILL after gracePeriod. It returns when exited is closed.
func (c *child) terminate(exited <-chan struct{}, gracePeriod time.Duration) {
	c.sendSignal(syscall.SIGTERM)
	c.sendSignal(syscall.SIGCONT) // a stopped program cannot handle SIGTERM
	select {
	case <-exited:
	case <-time.After(gracePeriod):
		c.sendSignal(syscall.SIGKILL)
		<-exited
	}
}
