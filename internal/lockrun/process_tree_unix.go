//go:build unix

package lockrun

import (
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A processTree is the processSet of a program that runs at a terminal. Its processes share their process group with
// the rest of the shell's job, such as a pager, so they are identified by their parent PIDs. A descendant that starts
// a new session is not part of the tree.
type processTree struct {
	jobGroupID int   // the process group of the shell's job
	sessionIDs []int // the terminal's session, and the session that the program itself may start
	// excludedPIDs are the children that this process had before the tree was created, such as those from before exec.
	excludedPIDs []int

	mu   sync.Mutex
	pids []int // the known members
}

// newProcessTree returns the tree of the processes that this process starts from now on.
func newProcessTree() *processTree {
	sessionID, _ := unix.Getsid(0) // cannot fail for the calling process
	return &processTree{
		jobGroupID:   syscall.Getpgrp(),
		sessionIDs:   []int{sessionID},
		excludedPIDs: listChildrenByParent()[os.Getpid()],
	}
}

// startInShellJob starts cmd in the process group of the shell's job, and then moves this process to a new session.
func startInShellJob(cmd *exec.Cmd) (*child, error) {
	tree := newProcessTree()
	cmd.SysProcAttr = newParentDeathAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// A new process group would also avoid Ctrl-Z. But a parent in another group of the same session keeps the job's
	// group from being orphaned, so the kernel would stop the job even where no shell can resume it, as under `ssh -t`
	// or `docker run -t`.
	_, _ = syscall.Setsid() // fails only for a process group leader, which the holder never is
	pid := cmd.Process.Pid
	tree.pids = []int{pid}
	tree.sessionIDs = append(tree.sessionIDs, pid)
	return &child{pid: pid, processes: tree}, nil
}

func (t *processTree) hasProcesses() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A scan is expensive, so it runs only if no known member remains. It can miss a process whose parent exits during
	// the scan, which the second scan finds.
	for range 2 {
		t.removeFormerMembers()
		if len(t.pids) == 0 {
			t.scanDescendants()
		}
	}
	return len(t.pids) > 0
}

// sendSignal skips the processes in the job's group if received is a jobSignal, since they have already received it.
func (t *processTree) sendSignal(received os.Signal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.removeFormerMembers()
	t.scanDescendants()
	_, isJobSignal := received.(jobSignal)
	for _, pid := range t.pids {
		if groupID, _ := syscall.Getpgid(pid); !isJobSignal || groupID != t.jobGroupID {
			_ = syscall.Kill(pid, getSignalNumber(received))
		}
	}
}

// scanDescendants adds the descendants of this process and of the known members. Parents precede their children.
func (t *processTree) scanDescendants() {
	childrenByParent := listChildrenByParent()
	pids := append([]int{os.Getpid()}, t.pids...)
	for i := 0; i < len(pids); i++ {
		for _, pid := range childrenByParent[pids[i]] {
			if !slices.Contains(pids, pid) && !slices.Contains(t.excludedPIDs, pid) {
				pids = append(pids, pid)
			}
		}
	}
	t.pids = pids[1:]
	t.removeFormerMembers()
}

// removeFormerMembers removes the processes that have exited or moved to another session.
func (t *processTree) removeFormerMembers() {
	t.pids = slices.DeleteFunc(t.pids, func(pid int) bool {
		sessionID, err := unix.Getsid(pid)
		return err != nil || !slices.Contains(t.sessionIDs, sessionID)
	})
}
