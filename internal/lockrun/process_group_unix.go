//go:build unix

package lockrun

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// processGroups is the processSet of a program without a terminal, which can have its own process group.
type processGroups struct {
	mu sync.Mutex
	// groupIDs are the group in which the program was started, and the group that it leads if it calls setpgid,
	// as timeout(1) does.
	groupIDs []int
}

func startInProcessGroup(cmd *exec.Cmd) (started *child, cleanUp func(), err error) {
	// If this process were stopped, the program would keep running after its lock has expired.
	signal.Ignore(syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

	// The first watchdog creates the group, so that the program is never without a watchdog. It is then replaced by
	// one outside the group, because the group would otherwise never become empty.
	groupLeader, err := startWatchdog(0)
	if err != nil {
		return nil, nil, err
	}
	defer groupLeader.stop()
	groupID := groupLeader.shell.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: groupID}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	groups := &processGroups{groupIDs: []int{groupID, cmd.Process.Pid}}
	externalWatchdog, err := startWatchdog(groups.groupIDs...)
	if err != nil {
		groups.sendSignal(syscall.SIGKILL)
		return nil, nil, err
	}
	return &child{pid: cmd.Process.Pid, processes: groups}, externalWatchdog.stop, nil
}

// hasProcesses also removes the empty groups, since their IDs may be reused.
func (g *processGroups) hasProcesses() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	isEmpty := func(groupID int) bool { return errors.Is(syscall.Kill(-groupID, 0), syscall.ESRCH) }
	g.groupIDs = slices.DeleteFunc(g.groupIDs, isEmpty)
	return len(g.groupIDs) > 0
}

func (g *processGroups) sendSignal(received os.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, groupID := range g.groupIDs {
		_ = syscall.Kill(-groupID, getSignalNumber(received))
	}
}
