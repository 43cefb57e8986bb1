package redlock

import (
	"errors"
	"fmt"
	"time"

	"example.com/seckill/lock"
)

// A warmUpError is returned for a node that has no vote until its warm-up ends. It is an error rather than a refusal,
// because redsync ends a round at a majority of refusals, before the other nodes have responded.
type warmUpError struct{ remaining time.Duration }

func (warmUpError) Error() string { return "the node is warming up" }

func (d *Driver) quorum() int { return len(d.nodes)/2 + 1 }

// classifyRefusal finds the cause of an attempt that got only voteCount votes. It returns the remaining warm-up if
// nodes in warm-up may have prevented a majority, an error if failed nodes did, and neither for plain contention.
// It clears the warmUpErrors in nodeErrors.
func (d *Driver) classifyRefusal(nodeErrors []error, voteCount int) (remainingWarmUp time.Duration, err error) {
	hasMajorityVoted := d.checkQuorum(nodeErrors) == nil
	warmingUpCount := 0
	for i, nodeErr := range nodeErrors {
		if warmUp, isWarmingUp := errors.AsType[warmUpError](nodeErr); isWarmingUp {
			remainingWarmUp = max(remainingWarmUp, warmUp.remaining)
			warmingUpCount++
			nodeErrors[i] = nil
		}
	}
	// If the nodes in warm-up could have completed the majority, the lock may be free, so this is not contention.
	if hasMajorityVoted && voteCount+warmingUpCount < d.quorum() {
		return 0, nil
	}
	return remainingWarmUp, d.checkQuorum(nodeErrors)
}

// checkQuorum returns an error if so many nodes failed that the rest cannot form a majority.
// The error wraps [lock.ErrUnsupported] only if the unsupported nodes alone prevent a majority.
func (d *Driver) checkQuorum(nodeErrors []error) error {
	var failures, unsupported []error
	for i, err := range nodeErrors {
		switch {
		case errors.Is(err, lock.ErrUnsupported):
			unsupported = append(unsupported, fmt.Errorf("node %d: %w", i+1, err))
		case err != nil:
			failures = append(failures, err)
		}
	}
	nodeCount := len(d.nodes)
	switch {
	case nodeCount-len(unsupported)-len(failures) >= d.quorum():
		return nil
	case nodeCount-len(unsupported) < d.quorum():
		return fmt.Errorf("%d of %d nodes have no vote: %w", len(unsupported), nodeCount, unsupported[0])
	}
	err := fmt.Errorf("%d of %d nodes failed: %w", len(failures), nodeCount, failures[len(failures)-1])
	if len(unsupported) > 0 {
		return fmt.Errorf("%w; %d more cannot vote: %s", err, len(unsupported), unsupported[0].Error())
	}
	return err
}
