package mysqlconn

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var errConnectionReset = errors.New("connection reset")

func TestBackoffAllowsFewerThan40FailedHandshakesPerDay(t *testing.T) {
	for _, outcome := range []handshakeOutcome{handshakeInterrupted, handshakeUnanswered} {
		synctest.Test(t, func(t *testing.T) {
			var backoff handshakeBackoff
			handshakeCount := 0
			for start := time.Now(); time.Since(start) < 24*time.Hour; time.Sleep(time.Second) {
				streak, err := backoff.beginAttempt(t.Context())
				if err != nil {
					require.ErrorIs(t, err, errConnectionReset)
					continue
				}
				handshakeCount++
				backoff.endAttempt(streak, outcome, errConnectionReset)
			}
			assert.Less(t, handshakeCount, 40)
		})
	}
}

func TestBackoffRetriesImmediatelyAfterUnresponsiveServerRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backoff handshakeBackoff
		outageCtx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		var pendingAttempts []*attemptStreak
		for {
			streak, err := backoff.beginAttempt(outageCtx)
			if err != nil {
				break
			}
			pendingAttempts = append(pendingAttempts, streak)
		}
		for _, streak := range pendingAttempts {
			backoff.endAttempt(streak, handshakeUnanswered, errConnectionReset)
		}
		_, err := backoff.beginAttempt(t.Context())
		assert.NoError(t, err)
	})
}
