//go:build unix

package lockrun

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// At a terminal the program must stay in the shell's job, or it could not share terminal input with a pager or a
// calling script. Ctrl-Z stops the whole job, and the shell waits until its own child has stopped, but the lock must
// still be renewed. So seckill runs as two processes:
//
//   - The launcher is the process that the shell started. It stays in the job, and relays signals to the holder.
//   - The holder is a second instance that the launcher starts. It acquires the lock, starts the program, and then
//     leaves the job.
//
// Each kills the program if the other dies.

const (
	// signalPipeVariable passes the holder the file descriptor of a pipe from the launcher.
	// Each byte on the pipe is the number of a signal that the launcher received.
	signalPipeVariable = "SECKILL_LOCK_FRONT_FD"
	// jobSignalFlag is added to the number of a signal that was sent to the whole job.
	jobSignalFlag = 0x80
)

// IsLauncher reports whether this process has a controlling terminal and was not started by a launcher.
func IsLauncher() bool {
	if os.Getenv(signalPipeVariable) != "" {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	_ = terminal.Close()
	return true
}

// receiveLauncherSignals reports whether a launcher started this process. If so, it starts to send the launcher's
// signals to signals, followed by SIGKILL when the launcher dies.
func receiveLauncherSignals(signals chan<- os.Signal) (hasLauncher bool) {
	descriptor, err := strconv.Atoi(os.Getenv(signalPipeVariable))
	if err != nil {
		return false
	}
	_ = os.Unsetenv(signalPipeVariable)
	syscall.CloseOnExec(descriptor)
	go readSignalPipe(os.NewFile(uintptr(descriptor), "launcher"), signals) // runs until either process exits
	return true
}

func readSignalPipe(pipe *os.File, signals chan<- os.Signal) {
	message := make([]byte, 1)
	for {
		_, err := pipe.Read(message)
		switch {
		case err != nil:
			signals <- syscall.SIGKILL
			return
		case message[0] > jobSignalFlag:
			signals <- jobSignal(message[0] - jobSignalFlag)
		default:
			signals <- syscall.Signal(message[0])
		}
	}
}

// RunAsLauncher starts this executable again as the holder, with the same arguments and the given environment.
// It returns the holder's exit status as an [ExitError], or nil for status 0. The holder must call [Run].
func RunAsLauncher(ctx context.Context, environment []string) error {
	signals, err := subscribeToSignals(ctx)
	if err != nil {
		return err
	}
	defer signal.Stop(signals)
	becomeSubreaper()
	tree := newProcessTree()
	probe := startSignalProbe()
	holderPID, signalPipe, err := startHolder(environment)
	if err != nil {
		probe.stop()
		return fmt.Errorf("starting the process that holds the lock: %w", err)
	}
	defer func() { _ = signalPipe.Close() }()
	holder := &child{pid: holderPID, processes: tree}

	var exitStatus int
	var waitErr error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		exitStatus, waitErr = holder.waitForProgram()
	}()
	wasInterrupted := relaySignals(signals, probe, signalPipe, exited)
	holder.sendSignal(syscall.SIGKILL) // processes remain only if the holder was killed
	holder.waitForDescendants()
	if wasInterrupted && exitStatus == statusSignalBase+int(syscall.SIGINT) {
		raiseInterrupt()
	}
	return convertExitStatus(exitStatus, waitErr)
}

// startHolder returns the holder's PID and the write end of its signal pipe.
func startHolder(environment []string) (pid int, signalPipe *os.File, err error) {
	executable, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = readEnd.Close() }()
	// A duplicate has no close-on-exec flag, so it is inherited under its own number.
	// ExtraFiles would overwrite a descriptor 3 that the caller passed for the program.
	inheritedDescriptor, err := syscall.Dup(int(readEnd.Fd()))
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = syscall.Close(inheritedDescriptor) }()
	cmd := &exec.Cmd{
		Path:   executable,
		Args:   os.Args,
		Env:    append(environment, signalPipeVariable+"="+strconv.Itoa(inheritedDescriptor)),
		Stdin:  os.Stdin,
		Stdout: os.Stdout,
		Stderr: os.Stderr,
	}
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	return cmd.Process.Pid, writeEnd, nil
}

// relaySignals writes each of signals to signalPipe until exited is closed, and reports whether one was SIGINT.
// It stops probe before it returns.
func relaySignals(signals <-chan os.Signal, probe *signalProbe, signalPipe *os.File, exited <-chan struct{}) bool {
	wasInterrupted := false
	for {
		select {
		case received := <-signals:
			wasInterrupted = wasInterrupted || received == syscall.SIGINT
			message := byte(getSignalNumber(received))
			if probe.hasReceivedSignal() {
				message += jobSignalFlag
				probe.stop()
				probe = startSignalProbe()
			}
			_, _ = signalPipe.Write([]byte{message}) // fails if the holder has just exited
		case <-exited:
			// This process's copy of a signal to the job may still be pending.
			wasInterrupted = wasInterrupted || probe.hasReceivedSignal()
			probe.stop()
			return wasInterrupted
		}
	}
}

// raiseInterrupt terminates this process with SIGINT, as Ctrl-C has terminated the program. A shell interprets any
// exit status, even 130, as a handled interrupt, and would continue its loop or script.
func raiseInterrupt() {
	signal.Reset(syscall.SIGINT)
	_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
	time.Sleep(time.Second) // the signal may be delivered to another thread
}
