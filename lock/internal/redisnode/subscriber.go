package redisnode

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

// A wakeFunc wakes one waiter. sequence is the sequence number of a direct grant, or 0 if the waiter must retry.
type wakeFunc func(sequence int64)

// A wakeSubscriber owns the one Pub/Sub subscription through which a server wakes all waiters of this client.
// It subscribes when a claim first has to wait.
type wakeSubscriber struct {
	client        redis.UniversalClient
	channelPrefix string // the same for all clients
	clientID      string // follows channelPrefix in the name of this client's channel

	mu           sync.Mutex
	waiters      map[string]wakeFunc // by waiter ID
	isSubscribed bool
	isClosed     bool
	unsubscribe  context.CancelFunc
	receiver     sync.WaitGroup
}

func newWakeSubscriber(client redis.UniversalClient, channelPrefix string) *wakeSubscriber {
	return &wakeSubscriber{
		client:        client,
		channelPrefix: channelPrefix,
		clientID:      rand.Text()[:16],
		waiters:       map[string]wakeFunc{},
	}
}

func (s *wakeSubscriber) addWaiter(waiterID string, wake wakeFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters[waiterID] = wake
}

func (s *wakeSubscriber) removeWaiter(waiterID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiters, waiterID)
}

func (s *wakeSubscriber) ensureSubscribed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isSubscribed || s.isClosed {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.isSubscribed = true
	s.unsubscribe = cancel
	s.receiver.Go(func() { s.receiveMessages(ctx) })
}

func (s *wakeSubscriber) receiveMessages(ctx context.Context) {
	subscription := s.client.Subscribe(ctx, s.channelPrefix+s.clientID)
	context.AfterFunc(ctx, func() { _ = subscription.Close() })
	for event := range subscription.ChannelWithSubscriptions() {
		if message, isMessage := event.(*redis.Message); isMessage {
			s.wakeWaiter(message.Payload)
		} else {
			// The subscription is new or has reconnected, so any message may have been missed.
			s.wakeAllWaiters()
		}
	}
}

// wakeWaiter handles a message from release.lua. payload is a waiter ID, followed for a direct grant by a newline
// and the sequence number.
func (s *wakeSubscriber) wakeWaiter(payload string) {
	waiterID, sequenceText, _ := strings.Cut(payload, "\n")
	s.mu.Lock()
	defer s.mu.Unlock()
	if wake, exists := s.waiters[waiterID]; exists {
		sequence, _ := strconv.ParseInt(sequenceText, 10, 64)
		wake(sequence)
	}
}

func (s *wakeSubscriber) wakeAllWaiters() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, wake := range s.waiters {
		wake(0)
	}
}

func (s *wakeSubscriber) close() {
	s.mu.Lock()
	s.isClosed = true
	if s.isSubscribed {
		s.unsubscribe()
	}
	s.mu.Unlock()
	s.receiver.Wait()
}
