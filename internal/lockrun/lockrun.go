// Package lockrun runs a program while holding a lock.
package lockrun

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/seckill/lock"
)

// The environment variables that the program receives.
const (
	tokenVariable = "SECKILL_LOCK_TOKEN"
	slotVariable  = "SECKILL_LOCK_SLOT"
)

// A Job is a program and the lock that it runs under.
type Job struct {
	Key  string
	Argv []string
	// Grace is the time from SIGTERM to SIGKILL if the lock is lost.
	Grace time.Duration
	// OncePer, if not zero, limits the job to one run in each period of this length.
	// The Locker should then have [lock.WithWarmUpTimeout].
	OncePer time.Duration
	// UsesSlots is set if the Locker acquires a slot of a semaphore.
	UsesSlots bool
}

// Run waits for the lock, and runs the program under it with this process's standard streams.
// While the program runs, signals are forwarded to it. The lock is held until the program and its descendants have
// exited. If the lock is lost, they receive SIGTERM, and SIGKILL after job.Grace.
//
// If [IsLauncher] is true, call [RunAsLauncher] instead.
func Run(ctx context.Context, locker *lock.Locker, job Job) error {
	if _, err := exec.LookPath(job.Argv[0]); err != nil {
		if errors.Is(err, fs.ErrPermission) {
			return &ExitError{Status: statusCannotExecute, Cause: err}
		}
		return &ExitError{Status: statusNotFound, Cause: err}
	}
	signals, err := subscribeToSignals(ctx)
	if err != nil {
		return err
	}
	defer signal.Stop(signals)
	hasLauncher := receiveLauncherSignals(signals)

	// A signal cancels ctx, but must not end the lease once the program runs: the program decides how to handle it.
	leaseCtx, cancelLease := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelLease()
	acquired, err := acquireUntilSignal(leaseCtx, cancelLease, locker, job, signals)
	if err != nil {
		return err
	}
	runErr := superviseProgram(acquired.lease, job, signals, hasLauncher)
	releaseErr := acquired.release()
	if errors.Is(releaseErr, lock.ErrLost) {
		return fmt.Errorf("another holder may have overlapped with the command: %w", releaseErr)
	}
	return runErr
}

func buildEnvironment(lease *lock.Lease, job Job) []string {
	// The program must not inherit the token or the slot of an enclosing `lock run`.
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, tokenVariable+"=") || strings.HasPrefix(variable, slotVariable+"=")
	})
	if token, err := lease.Token(); err == nil {
		variables = append(variables, tokenVariable+"="+strconv.FormatInt(token, 10))
	}
	if job.UsesSlots {
		variables = append(variables, slotVariable+"="+strconv.Itoa(lease.Slot()))
	}
	return variables
}

// superviseProgram runs the program, forwards signals to it, and terminates it if lease ends.
func superviseProgram(lease *lock.Lease, job Job, signals <-chan os.Signal, hasLauncher bool) error {
	cmd := exec.Command(job.Argv[0], job.Argv[1:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Env = buildEnvironment(lease, job)
	program, cleanUp, err := startChild(cmd, hasLauncher)
	if err != nil {
		return &ExitError{Status: statusCannotExecute, Cause: err}
	}
	defer cleanUp()

	var exitStatus int
	var waitErr error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		exitStatus, waitErr = program.wait()
	}()
	for {
		select {
		case received := <-signals:
			program.sendSignal(received)
		case <-exited:
			return convertExitStatus(exitStatus, waitErr)
		case <-lease.Context().Done():
			program.terminate(exited, job.Grace)
			return context.Cause(lease.Context())
		}
	}
}
