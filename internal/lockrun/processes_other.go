//go:build unix && !linux

package lockrun

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

// becomeSubreaper does nothing on these systems, where the init process adopts and reaps orphans.
func becomeSubreaper() {}

// newParentDeathAttributes returns nil, since only Linux is given a parent-death signal.
func newParentDeathAttributes() *syscall.SysProcAttr { return nil }

// listChildrenByParent maps each parent PID to the PIDs of its children, for all visible processes.
func listChildrenByParent() map[int][]int {
	children := map[int][]int{}
	// The error is ignored, because waitForProgram may reap ps before Output does.
	listing, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	for line := range strings.Lines(string(listing)) {
		var pid, parentPID int
		if _, err := fmt.Sscan(line, &pid, &parentPID); err == nil {
			children[parentPID] = append(children[parentPID], pid)
		}
	}
	return children
}
