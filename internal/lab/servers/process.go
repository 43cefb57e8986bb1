// Package servers starts temporary databases, lock servers and service instances on loopback, for the load tests
// and the test suite. Each has its own temporary directory, requires a random password, and exits with the program
// that started it.
package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const startTimeout = 60 * time.Second

// A Process is a child process that can be killed and restarted with the same files and port.
type Process struct {
	// Addr is the address on which the process listens.
	Addr string

	directory  string
	argv       []string
	env        []string
	checkReady func(context.Context) error

	cmd    *exec.Cmd
	exited chan struct{}
}

func newProcess(name string) (*Process, error) {
	addr, err := ReserveAddr()
	if err != nil {
		return nil, err
	}
	directory, err := os.MkdirTemp("", "seckill-"+name+"-")
	return &Process{Addr: addr, directory: directory, env: os.Environ()}, err
}

func extractPort(addr string) string { return addr[strings.LastIndex(addr, ":")+1:] }

func (p *Process) resolvePath(name string) string { return filepath.Join(p.directory, name) }

// Start starts the process and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	if err := p.launch(p.argv); err != nil {
		return err
	}
	return p.waitUntil(ctx, p.checkReady)
}

// waitUntil polls check until it returns nil. It fails if the process exits, and kills the process after
// startTimeout or when ctx is cancelled.
func (p *Process) waitUntil(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return p.wrapError(errors.New("exited during startup"))
		case <-ctx.Done():
			p.Kill()
			return p.wrapError(fmt.Errorf("did not become ready: %w: %w", ctx.Err(), err))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// startOrStop calls prepare and then Start. If either fails, it stops the process and removes its files.
func (p *Process) startOrStop(ctx context.Context, prepare func() error) error {
	err := prepare()
	if err == nil {
		err = p.Start(ctx)
	}
	if err != nil {
		p.Stop()
	}
	return err
}

// runToCompletion runs a setup command in the process's directory, and waits for it to exit.
func (p *Process) runToCompletion(ctx context.Context, argv ...string) error {
	if err := p.launch(argv); err != nil {
		return err
	}
	if err := p.Wait(ctx); err != nil {
		p.Kill()
		return p.wrapError(err)
	}
	return nil
}

func (p *Process) launch(argv []string) error {
	logFile, err := os.OpenFile(p.resolvePath("output.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = logFile.Close() }()
	cmd := &exec.Cmd{
		Path:        argv[0],
		Args:        argv,
		Dir:         p.directory,
		Env:         p.env,
		Stdout:      logFile,
		Stderr:      logFile,
		SysProcAttr: newChildAttributes(),
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.cmd = cmd
	p.exited = exited
	go func() {
		_ = cmd.Wait() // the result is in ProcessState
		close(exited)
	}()
	return nil
}

// wrapError adds the program name and the last lines of its output to err.
func (p *Process) wrapError(err error) error {
	lines := strings.Split(strings.TrimSpace(p.Output()), "\n")
	lastLines := lines[max(0, len(lines)-8):]
	return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), err, strings.Join(lastLines, "\n"))
}

// Output returns the combined stdout and stderr of all runs of the process.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.resolvePath("output.log"))
	return string(output)
}

// PeakMemory returns the peak resident set size in bytes, or 0 on systems other than Linux.
func (p *Process) PeakMemory() int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var peakKB int64
	_, _ = fmt.Sscan(peak, &peakKB)
	return peakKB << 10
}

// Signal sends signal to the process.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Wait waits for the process to exit, and returns an error unless the exit code is 0.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.exited:
	case <-ctx.Done():
		return ctx.Err()
	}
	if !p.cmd.ProcessState.Success() {
		return errors.New(p.cmd.ProcessState.String())
	}
	return nil
}

// Kill kills the process to simulate a crash, and keeps its files for another Start.
func (p *Process) Kill() {
	if p.cmd == nil {
		return
	}
	select {
	case <-p.exited:
	default:
		killProcess(p.cmd.Process)
		<-p.exited
	}
}

// Stop kills the process and removes its files.
func (p *Process) Stop() {
	p.Kill()
	_ = os.RemoveAll(p.directory)
}
