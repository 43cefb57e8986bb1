package servers

import (
	"net"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReservedPortIsExclusiveAndBindableDuringForks(t *testing.T) {
	// Before starting its first child, Go forks once without ForkLock to probe the kernel's features.
	require.NoError(t, exec.CommandContext(t.Context(), "true").Run())
	var isFinished atomic.Bool
	var forkLoop sync.WaitGroup
	defer forkLoop.Wait()
	defer isFinished.Store(true)
	forkLoop.Go(func() {
		for !isFinished.Load() {
			assert.NoError(t, exec.CommandContext(t.Context(), "true").Run())
		}
	})
	for range 500 {
		addr, err := ReserveAddr()
		require.NoError(t, err)
		require.Error(t, reservePort(addr))
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", addr)
		require.NoError(t, err)
		require.NoError(t, listener.Close())
	}
}
