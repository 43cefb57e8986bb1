package rules

import "example.com/seckill/internal/stock"

// An idempotentCommand may have an idempotency key.
type idempotentCommand interface {
	// findEarlierRequest returns nil unless the command's key has been used.
	findEarlierRequest(*State) *earlierRequest
}

// An earlierRequest is the first use of an idempotency key.
type earlierRequest struct {
	hasSameParameters bool
	// replay is the reply to a retry. It has no effects.
	replay Decision
}

// decideIdempotently replays the earlier request with the command's key if there is one, and otherwise decides it.
func decideIdempotently(state *State, command Command) Decision {
	var earlier *earlierRequest
	if idempotent, ok := command.(idempotentCommand); ok {
		earlier = idempotent.findEarlierRequest(state)
	}
	if earlier == nil {
		return command.decide(state)
	}
	if !earlier.hasSameParameters {
		return refuse(stock.ErrKeyMismatch)
	}
	decision := earlier.replay
	decision.Replayed = decision.Refusal == nil
	return decision
}

func cleanIdempotencyKey(key string) (string, error) { return stock.CleanText("Idempotency-Key", key) }
