package redisnode

import (
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"example.com/seckill/lock"
)

const (
	// DefaultPrefix starts the names of all keys and channels unless the user sets another prefix.
	DefaultPrefix = "lock:"

	// shardCount is the number of sequence counters, which never expire and are shared by all locks. One counter per
	// lock would use unbounded memory, and a single counter would not be accessible from every slot of a Cluster.
	shardCount = 256
)

// Keys are the Redis keys of one lock or of a set of locks. They are the same on every server.
type Keys struct {
	shard     int    // of the first lock
	holderKey string // of the first lock
	// scriptKeys is the KEYS array of the scripts. Each lock has its holder key, its wait queue ("line"), its waiter
	// deadlines ("alive") and, unless Settings.NoSequence is set, the sequence counter of its shard.
	scriptKeys []any
}

// BuildKeys returns the Redis keys of the lock on key, followed by those of the locks on otherKeys.
func (s Settings) BuildKeys(key string, otherKeys []string) *Keys {
	shard := int(crc32.ChecksumIEEE([]byte(key)) % shardCount)
	prefix := s.Prefix + "{" + strconv.Itoa(shard) + "}"
	holderKey := prefix + "holder:" + key
	scriptKeys := []any{holderKey, prefix + "line:" + key, prefix + "alive:" + key, prefix + "counter"}
	scriptKeys = scriptKeys[:s.countKeysPerLock()]
	for _, otherKey := range otherKeys {
		scriptKeys = append(scriptKeys, s.BuildKeys(otherKey, nil).scriptKeys...)
	}
	return &Keys{shard: shard, holderKey: holderKey, scriptKeys: scriptKeys}
}

func (s Settings) countKeysPerLock() int {
	if s.NoSequence {
		return 3
	}
	return 4
}

// FormatValue returns the value that owner stores in the holder key for an attempt made at attemptTime.
func FormatValue(owner string, attemptTime time.Time) string {
	return owner + "@" + strconv.FormatInt(attemptTime.UnixMicro(), 10)
}

// parseValue is the inverse of FormatValue. Since is zero if value has no valid timestamp.
func parseValue(value string) lock.Holder {
	owner, timestamp, _ := strings.Cut(value, "@")
	holder := lock.Holder{Owner: owner}
	if microseconds, err := strconv.ParseInt(timestamp, 10, 64); err == nil {
		holder.Since = time.UnixMicro(microseconds)
	}
	return holder
}
