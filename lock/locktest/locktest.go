// Package locktest is the conformance suite that every [lock.Driver] must pass.
//
//	func TestConformance(t *testing.T) {
//		locktest.Run(t, locktest.Backend{Connect: func(t *testing.T) locktest.Client {
//			return locktest.Client{Driver: mydriver.New(...)}
//		}})
//	}
package locktest

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"example.com/seckill/lock"
)

// A Backend is the server under test.
type Backend struct {
	// Connect returns a new client of the same server, as another process would have.
	// It closes the client with t.Cleanup. The server must have finished any warm-up.
	Connect func(t *testing.T) Client
	// ConnectSteady is for a driver whose locks are bound to a session. The session timeout of Connect must be at
	// most TTL, so a stall of the machine can end that session. Most tests use ConnectSteady instead, whose session
	// timeout must be [lock.DefaultTTL]. The default is Connect.
	ConnectSteady func(t *testing.T) Client
	// Revoke, if set, removes the lock on key at the server, without involving its holder.
	Revoke func(t *testing.T, key string)
	// TTL is a short TTL that the back end supports. The default is one second.
	TTL time.Duration
	// Polls is set if a release does not wake waiters.
	Polls bool
}

// A Client is one connection to the server.
type Client struct {
	Driver lock.Driver
	// Sever disconnects the client permanently, without notifying either side. If it is nil, the suite makes the
	// driver's calls fail instead, which is not sufficient for a driver that keeps its locks alive by itself.
	Sever func()
}

// A testCase is one subtest of Run.
type testCase struct {
	name string
	run  func(*suite)
	// isCPUBound tests do not run in parallel, because they could make the short leases of other tests expire.
	isCPUBound bool
}

// Run tests a driver. Most of the tests only wait, so they run in parallel.
//
// The tests tolerate a machine that stalls for seconds. Only tests of expiry use a short TTL, and a test that a stall
// may have invalidated is repeated with a longer TTL.
func Run(t *testing.T, backend Backend) {
	backend.TTL = cmp.Or(backend.TTL, time.Second)
	if backend.ConnectSteady == nil {
		backend.ConnectSteady = backend.Connect
	}
	tests := slices.Concat(exclusionTests, leaseTests, waitingTests, ownerTests, idempotencyTests, multiKeyTests,
		directGrantTests, semaphoreTests, leaderTests, observerTests, faultTests)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if !test.isCPUBound {
				t.Parallel()
			}
			test.run(newSuite(t, backend))
		})
	}
}
