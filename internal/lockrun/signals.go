package lockrun

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// subscribeToSignals returns a channel that receives the forwarded signals. It fails if ctx has already ended,
// which means that a signal arrived before the subscription.
func subscribeToSignals(ctx context.Context) (chan os.Signal, error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, listForwardedSignals()...)
	if ctx.Err() != nil {
		signal.Stop(signals)
		return nil, context.Cause(ctx)
	}
	return signals, nil
}

// A jobSignal is a signal that was sent to the shell's whole job, so every process in the job's group has received it.
type jobSignal syscall.Signal

func (jobSignal) Signal() {}

func (s jobSignal) String() string { return syscall.Signal(s).String() }

func getSignalNumber(received os.Signal) syscall.Signal {
	if number, isJobSignal := received.(jobSignal); isJobSignal {
		return syscall.Signal(number)
	}
	return received.(syscall.Signal)
}
