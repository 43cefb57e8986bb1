package servers

import "errors"

// Pause is not supported on Windows.
func (*Process) Pause() error { return errors.ErrUnsupported }

// Resume is not supported on Windows.
func (*Process) Resume() error { return errors.ErrUnsupported }
