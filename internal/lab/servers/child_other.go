//go:build !linux

package servers

import (
	"os"
	"syscall"
)

func newChildAttributes() *syscall.SysProcAttr { return nil }

func killProcess(p *os.Process) { _ = p.Kill() }
