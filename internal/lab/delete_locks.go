package lab

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"example.com/seckill/internal/pause"
)

// deleteLocksScript deletes all keys with the prefix ARGV[1]. It first wakes every waiter, because a real failover
// also breaks all connections, after which the waiters retry.
const deleteLocksScript = `
for _, queue in ipairs(redis.call('KEYS', ARGV[1] .. '*line:*')) do
  for _, waiter in ipairs(redis.call('ZRANGE', queue, 0, -1)) do
    redis.call('PUBLISH', ARGV[1] .. 'wake:' .. string.match(waiter, '^[^/]*'), waiter)
  end
end
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do redis.call('DEL', key) end
return 1`

// DeleteLocksRepeatedly deletes the locks on the lab's single Redis about every millisecond, until ctx is cancelled.
// Each deletion simulates a failover to a replica that has not received the locks.
func (l *Lab) DeleteLocksRepeatedly(ctx context.Context) error {
	return forEachRedisPrimary(ctx, l.config.Servers.RedisURL, func(ctx context.Context, client *redis.Client) error {
		for ctx.Err() == nil {
			if err := client.Eval(context.WithoutCancel(ctx), deleteLocksScript, nil, l.prefix).Err(); err != nil {
				return err
			}
			pause.Sleep(ctx, time.Millisecond/2)
		}
		return nil
	})
}
