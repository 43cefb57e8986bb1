package lockrun

import "fmt"

// Exit statuses, as defined by shells and sysexits.h.
const (
	statusBusy          = 75
	statusCannotExecute = 126
	statusNotFound      = 127
	statusSignalBase    = 128 // plus the signal number
)

// An ExitError carries the status with which this process should exit.
// Cause is nil if there is no message to print, as for the program's own exit status.
type ExitError struct {
	Status int
	Cause  error
}

func (e *ExitError) Error() string {
	if e.Cause == nil {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return e.Cause.Error()
}

// convertExitStatus returns waitErr, or an ExitError if waitErr is nil and exitStatus is not 0.
func convertExitStatus(exitStatus int, waitErr error) error {
	if waitErr == nil && exitStatus != 0 {
		return &ExitError{Status: exitStatus}
	}
	return waitErr
}
