package redisnode

import (
	"errors"
	"fmt"
	"strings"

	"example.com/seckill/lock"
)

// evictionReplyPrefix starts the error reply of durability.lua that ends in the value of maxmemory-policy.
const evictionReplyPrefix = "EVICTIONPOLICY "

var (
	errLostBeforeConfirmation = errors.New("the lock expired or was deleted before the replicas confirmed it")

	errReplicaLost = fmt.Errorf("%w: Redis has just lost contact with a replica, which may have been promoted",
		lock.ErrFailingOver)

	errInfoForbidden = fmt.Errorf("a Redis that does not answer INFO in a script is %w, "+
		"since a restart or a replica could not be detected; allow INFO for the account, or, "+
		"if the provider forbids it, add trusted=true&wait_for_replicas=false to the URL "+
		"(in Go, the options Trusted and NoReplicaWait), "+
		"with which a restart or a failover can give a lock two holders", lock.ErrUnsupported)

	errWaitForbidden = fmt.Errorf("a Redis that has replicas and refuses WAIT is %w, "+
		"since no lock can be confirmed on them; allow WAIT for the account, or, "+
		"if the provider forbids it, add wait_for_replicas=false to the URL "+
		"(in Go, the option NoReplicaWait), with which a failover can give a lock two holders", lock.ErrUnsupported)

	errNoPersistence = fmt.Errorf("a once-per-period lock on a Redis with appendonly no and no replica is %w, "+
		"since a crash would lose the record of the run and the job would run twice; "+
		"set appendonly yes or add a replica, "+
		"or accept that with trusted=true in the URL (in Go, the option Trusted)", lock.ErrUnsupported)
)

func newEvictionError(policy string) error {
	return fmt.Errorf("a Redis with maxmemory-policy %s is %w, since it can evict a lock that is held; "+
		"set maxmemory-policy noeviction, or accept two holders under memory pressure with allow_eviction=true "+
		"in the URL (in Go, the option AllowEviction)", policy, lock.ErrUnsupported)
}

// translateScriptError maps the error codes of the scripts' safety checks to descriptive errors.
// It returns any other error unchanged.
func translateScriptError(err error) error {
	message := err.Error()
	switch {
	case strings.Contains(message, "NOINFO"):
		return errInfoForbidden
	case strings.Contains(message, "REPLICALOST"):
		return errReplicaLost
	case strings.Contains(message, "NOPERSISTENCE"):
		return errNoPersistence
	case strings.Contains(message, evictionReplyPrefix):
		_, policy, _ := strings.Cut(message, evictionReplyPrefix)
		return newEvictionError(policy)
	}
	return err
}
