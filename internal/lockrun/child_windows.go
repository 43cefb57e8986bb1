package lockrun

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"
)

func listForwardedSignals() []os.Signal { return []os.Signal{os.Interrupt} }

type child struct{ process *os.Process }

// IsLauncher is always false on Windows, where all attached processes share the console.
func IsLauncher() bool { return false }

func receiveLauncherSignals(chan<- os.Signal) (hasLauncher bool) { return false }

// RunAsLauncher is not supported on Windows.
func RunAsLauncher(context.Context, []string) error { return errors.ErrUnsupported }

func startChild(cmd *exec.Cmd, _ bool) (started child, cleanUp func(), err error) {
	err = cmd.Start()
	return child{process: cmd.Process}, func() {}, err
}

func (c child) wait() (int, error) {
	state, err := c.process.Wait()
	return state.ExitCode(), err
}

// sendSignal does nothing, because the console sends Ctrl-C to every attached process.
func (child) sendSignal(os.Signal) {}

func (c child) terminate(exited <-chan struct{}, _ time.Duration) {
	_ = c.process.Kill()
	<-exited
}
