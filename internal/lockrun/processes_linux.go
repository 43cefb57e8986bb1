package lockrun

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// becomeSubreaper makes this process the parent of the program's orphans. The init process of a container often
// does not reap orphans, and their zombies would stay in the process group forever.
func becomeSubreaper() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// newParentDeathAttributes makes the kernel kill the program even if the launcher and the holder die together.
func newParentDeathAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// listChildrenByParent maps each parent PID to the PIDs of its children, for all visible processes.
func listChildrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // fails if the process has just exited
		fieldsAfterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parentPID int
		if _, err := fmt.Sscan(string(fieldsAfterName), &state, &parentPID); err == nil {
			children[parentPID] = append(children[parentPID], pid)
		}
	}
	return children
}
