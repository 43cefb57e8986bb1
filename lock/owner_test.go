package lock

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestOwnerFitsItsLengthLimitAndIdentifiesItsProcess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host := rapid.StringMatching(`[\w.-]{0,80}`).Draw(t, "host")
		pid := rapid.IntRange(1, 1<<22).Draw(t, "pid")
		actualHost, actualPID := parseOwner(newOwner(formatOwnerPrefix(host, pid)))
		assert.Equal(t, pid, actualPID)
		if len(host) <= 42 {
			assert.Equal(t, host, actualHost)
		} else {
			assert.True(t, strings.HasPrefix(actualHost, host[:20]), actualHost)
			assert.True(t, strings.HasSuffix(actualHost, host[len(host)-20:]), actualHost)
		}
		arbitraryHost := rapid.String().Draw(t, "arbitraryPrefix") + host
		assert.Regexp(t, `^[\w.-]{1,64}$`, newOwner(formatOwnerPrefix(arbitraryHost, pid)))
	})
}
