package locking

import (
	"time"

	"example.com/seckill/lock/redislock"
)

// Redis is the strategy that holds a lease as a key with a TTL on one Redis. The driver is package lock/redislock.
const Redis = "redis"

var redisStrategy = descriptor{
	name:        Redis,
	description: "A key on one Redis that expires unless it is renewed. A paused holder or a failover can lose it.",
	servers:     redisServer,
	openDriver:  openRedisDriver,
}

func openRedisDriver(url string, namespace Namespace, _ time.Duration) (Backend, error) {
	options := []redislock.Option{redislock.WithPrefix(namespace.RedisPrefix)}
	if namespace.HasVersionCheck {
		options = append(options, redislock.Trusted(), redislock.NoReplicaWait())
	}
	return redislock.Open(url, options...)
}
