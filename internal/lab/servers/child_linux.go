package servers

import (
	"os"
	"syscall"
)

// newChildAttributes puts a child in its own process group, so that Ctrl-C reaches only the parent, which then stops
// its children in order. The kernel kills the child if the parent dies first.
func newChildAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killProcess(process *os.Process) { _ = syscall.Kill(-process.Pid, syscall.SIGKILL) }
