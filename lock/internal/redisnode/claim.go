package redisnode

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"example.com/seckill/lock"
)

const (
	// maxWaiterTTL is the maximum time that a waiter stays in the wait queue without polling.
	maxWaiterTTL    = 3 * time.Second
	maxPollInterval = 250 * time.Millisecond
	// loadingWarmUp is reported as the remaining warm-up of a server that is loading its data.
	loadingWarmUp = time.Second
)

// A NodeClaim is the state of one claim on one Node. It is not safe for concurrent use.
type NodeClaim struct {
	node     *Node
	request  lock.Request
	keys     *Keys
	scripts  *lockScripts
	waiterID string
	// queueScore is the claim's sort key in the wait queue. If it is 0, the server assigns one.
	queueScore    int64
	onDirectGrant func()

	isListening bool // the claim is registered with the node's wakeSubscriber
	mayHold     bool // the server may have granted the lock to this claim
	mayBeQueued bool // the server may have this claim in the wait queue
	// directGrant is non-nil while a release may grant the lock directly to this claim.
	directGrant *directGrant
}

// A directGrant is a grant that release.lua makes to the first waiter, which saves that waiter a round trip.
// It is possible only between a claim's first attempt and its second, so it helps short waits.
type directGrant struct {
	value       string       // the value that the release stores in the holder key
	requestedAt time.Time    // the time of the first attempt
	sequence    atomic.Int64 // 0 until the notification of the grant arrives
}

// NewClaim returns a claim whose position in the wait queue is assigned by the server.
func (n *Node) NewClaim(request lock.Request, keys *Keys) NodeClaim {
	scripts := &n.singleScripts
	if len(request.Others) > 0 {
		scripts = &n.setScripts
	}
	return NodeClaim{
		node:          n,
		request:       request,
		keys:          keys,
		scripts:       scripts,
		waiterID:      n.subscriber.clientID + "/" + request.Owner,
		onDirectGrant: request.Wake,
	}
}

// NewOrderedClaim returns a claim that is queued by arrivalTime, so that independent servers agree on the order of
// their waiters. A direct grant calls onDirectGrant instead of request.Wake.
func (n *Node) NewOrderedClaim(
	request lock.Request, keys *Keys, arrivalTime time.Time, onDirectGrant func(),
) NodeClaim {
	claim := n.NewClaim(request, keys)
	claim.queueScore = arrivalTime.UnixMicro()
	claim.onDirectGrant = onDirectGrant
	return claim
}

// Acquire makes one attempt to set the lock to value, which must be a result of [NodeClaim.ResolveValue].
func (c *NodeClaim) Acquire(ctx context.Context, value string) (lock.Attempt, error) {
	grant := c.directGrant
	c.directGrant = nil
	if grant != nil && c.isGrantUsable(grant) {
		// The grant expires when the queue entry would have. Since is backdated so that Since + TTL is that time.
		expiry := grant.requestedAt.Add(getWaiterTTL(c.request))
		attempt := c.newGrantedAttempt(grant.sequence.Load())
		attempt.Since = expiry.Add(-c.request.TTL)
		return attempt, nil
	}

	if c.request.Wait && !c.isListening {
		c.startListening(value) // before the script runs, since a release may follow the script immediately
	}
	reply, err := c.runAcquireScript(ctx, value)
	isGranted := reply.sequence > 0
	if isGranted || err != nil {
		c.mayHold = true
		c.directGrant = nil
	}
	if c.request.Wait && !isGranted {
		c.mayBeQueued = true
	}
	if err != nil {
		return lock.Attempt{}, err
	}
	if !isGranted {
		if c.request.Wait {
			c.node.subscriber.ensureSubscribed()
		}
		return lock.Attempt{WarmUp: reply.remainingWarmUp, RetryAfter: GetPollInterval(c.request)}, nil
	}
	if err := c.waitForReplicas(ctx, value, reply.requiredReplicas); err != nil {
		return lock.Attempt{}, err
	}
	return c.newGrantedAttempt(reply.sequence), nil
}

func (c *NodeClaim) newGrantedAttempt(sequence int64) lock.Attempt {
	return lock.Attempt{Granted: true, Sequence: sequence, RenewEvery: c.node.MaxRenewalInterval()}
}

// isGrantUsable reports whether grant has arrived with a valid sequence number, within one poll interval of the
// first attempt. Otherwise the claim runs acquire.lua, which gives a lock that it holds a number and a full TTL.
func (c *NodeClaim) isGrantUsable(grant *directGrant) bool {
	sequence := grant.sequence.Load()
	hasValidSequence := sequence > 1 || (sequence == 1 && c.node.settings.NoSequence)
	return hasValidSequence && time.Since(grant.requestedAt) < GetPollInterval(c.request)
}

// startListening registers the claim for wake-up messages, and for a direct grant of value if the request allows one.
func (c *NodeClaim) startListening(value string) {
	grant := &directGrant{value: value, requestedAt: time.Now()}
	// The callback runs on the subscriber's goroutine, so it uses copies of these fields.
	wake := c.request.Wake
	onDirectGrant := c.onDirectGrant
	c.node.subscriber.addWaiter(c.waiterID, func(sequence int64) {
		grant.sequence.CompareAndSwap(0, sequence)
		if sequence > 0 {
			onDirectGrant()
		} else {
			wake()
		}
	})
	c.isListening = true
	if c.request.AcceptsSince {
		c.directGrant = grant
	}
}

// StopListening unregisters the claim from wake-up messages. It does not contact the server.
func (c *NodeClaim) StopListening() {
	if c.isListening {
		c.node.subscriber.removeWaiter(c.waiterID)
		c.isListening = false
	}
}

// ResolveValue returns the value that a direct grant may have stored in the lock, or defaultValue if no direct grant
// is possible.
func (c *NodeClaim) ResolveValue(defaultValue string) string {
	if c.directGrant != nil {
		return c.directGrant.value
	}
	return defaultValue
}

func (c *NodeClaim) runAcquireScript(ctx context.Context, value string) (scriptReply, error) {
	if err := c.node.checkClusterDurability(ctx, c.request.Durable); err != nil {
		return scriptReply{}, err
	}
	safeCheckTime := c.node.getSafeCheckTime(c.keys.shard)
	args := make([]any, 0, 7)
	args = append(args, value, roundUpToMilliseconds(c.request.TTL), safeCheckTime.Load(), c.request.Durable)
	if c.request.Wait {
		acceptsDirectGrant := c.directGrant != nil
		args = append(args, c.waiterID, acceptsDirectGrant)
		if c.queueScore != 0 {
			args = append(args, c.queueScore)
		}
	}
	reply, err := c.node.runOnPrimary(ctx, c.scripts.acquire, c.keys.scriptKeys, args...)
	if redis.IsLoadingError(err) && !c.node.settings.Trusted {
		return scriptReply{remainingWarmUp: loadingWarmUp}, nil
	}
	if reply.hasServerCheck {
		safeCheckTime.Store(reply.safeCheckTime)
	}
	return reply, err
}

// Renew resets the TTL of the lock if value holds it, and reports whether value holds it.
func (c *NodeClaim) Renew(ctx context.Context, value string) (bool, error) {
	ttlMilliseconds := roundUpToMilliseconds(c.request.TTL)
	reply, err := c.node.runOnPrimary(ctx, c.scripts.renew, c.keys.scriptKeys, value, ttlMilliseconds)
	if err != nil || reply.sequence == 0 {
		return false, err
	}
	err = c.waitForReplicas(ctx, value, reply.requiredReplicas)
	if errors.Is(err, errLostBeforeConfirmation) {
		return false, nil
	}
	return err == nil, err
}

// ReleaseAndStayQueued frees the lock if value holds it. The claim keeps its position in the wait queue.
func (c *NodeClaim) ReleaseAndStayQueued(ctx context.Context, value string) error {
	channelPrefix := c.node.subscriber.channelPrefix
	return c.node.runScript(ctx, c.scripts.release, c.keys.scriptKeys, value, channelPrefix, c.waiterID, "stay").Err()
}

// Release removes the claim from the wait queue, frees the lock if value holds it, and reports whether value held it.
func (c *NodeClaim) Release(ctx context.Context, value string) (bool, error) {
	c.StopListening()
	if !c.MayHaveServerState() {
		return false, nil
	}
	args := make([]any, 0, 3)
	args = append(args, c.ResolveValue(value), c.node.subscriber.channelPrefix)
	if c.mayBeQueued {
		args = append(args, c.waiterID)
	}
	return c.node.runScript(ctx, c.scripts.release, c.keys.scriptKeys, args...).Bool()
}

// MayHaveServerState reports whether the server may have a lock or a wait queue entry for this claim.
func (c *NodeClaim) MayHaveServerState() bool { return c.mayHold || c.mayBeQueued }

// GetPollInterval returns how often a waiter must retry, in order to stay in the wait queue and to detect an expired
// lock or a lost wake-up message.
func GetPollInterval(request lock.Request) time.Duration {
	return min(getWaiterTTL(request)/4, maxPollInterval)
}

func getWaiterTTL(request lock.Request) time.Duration { return min(request.TTL, maxWaiterTTL) }

func roundUpToMilliseconds(duration time.Duration) int64 {
	return (duration + time.Millisecond - 1).Milliseconds()
}
