//go:build unix

package servers

import (
	"syscall"
	"time"
)

// signalDeliveryDelay is how long SIGSTOP may take to stop all threads of a process.
const signalDeliveryDelay = 50 * time.Millisecond

// Pause suspends the process, to simulate a long garbage collection or a suspended machine.
func (p *Process) Pause() error {
	defer time.Sleep(signalDeliveryDelay)
	return p.Signal(syscall.SIGSTOP)
}

// Resume continues a paused process.
func (p *Process) Resume() error { return p.Signal(syscall.SIGCONT) }
