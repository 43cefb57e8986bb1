package baseline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/redis/go-redis/v9"
	"gorm.io/gorm/clause"

	"example.com/seckill/internal/pause"
	"example.com/seckill/internal/stock"
	"example.com/seckill/lock/redislock"
)

// The worker stores up to workerBatchSize orders and then sleeps for workerInterval. The queue therefore absorbs
// peaks, and the database gets a steady load.
const (
	workerBatchSize = 1000
	workerInterval  = 50 * time.Millisecond
)

// decrementAndEnqueueScript returns the order ID, or nil if there is no stock. KEYS are the stock counter, the hash
// of order IDs by buyer and idempotency key, and the order queue.
var decrementAndEnqueueScript = redis.NewScript(`
local id, sku, buyer, key = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local request = #buyer .. ':' .. buyer .. key
local existing_id = redis.call('HGET', KEYS[2], request)
if existing_id then return existing_id end
if tonumber(redis.call('GET', KEYS[1])) < 1 then return false end
redis.call('DECR', KEYS[1])
redis.call('HSET', KEYS[2], request, id)
redis.call('XADD', KEYS[3], '*', 'id', id, 'sku', sku, 'buyer', buyer, 'key', key)
return id`)

// redisCounter keeps the stock in Redis, and acknowledges an order as soon as it is queued there. A worker stores
// the order in the database later.
type redisCounter struct {
	*sqlStore
	client redis.UniversalClient
	// pipeline sends the scripts of concurrent requests in one round trip.
	pipeline *redis.AutoPipeliner
	// prefix ends in a hash tag, which keeps all keys on one node of a cluster.
	prefix string
}

func openRedisCounter(store *sqlStore, url, prefix string) (*redisCounter, error) {
	client, err := redislock.NewClient(url)
	if err != nil {
		return nil, err
	}
	pipeline, err := client.AutoPipeline()
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return &redisCounter{sqlStore: store, client: client, pipeline: pipeline, prefix: prefix + "{counter}:"}, nil
}

func (d *redisCounter) stockKey(sku string) string { return d.prefix + "stock:" + sku }
func (d *redisCounter) queueKey() string           { return d.prefix + "queue" }

func (d *redisCounter) purchase(ctx context.Context, order orderRow) (stock.ID, error) {
	keys := []string{d.stockKey(order.SKU), d.prefix + "bought:" + order.SKU, d.queueKey()}
	command := decrementAndEnqueueScript.Run(
		ctx, d.pipeline, keys, order.id().String(), order.SKU, order.Buyer, order.IdempotencyKey)
	id, err := command.Text()
	switch {
	case errors.Is(err, redis.Nil):
		return stock.ID{}, errNoUnit
	case err != nil:
		return stock.ID{}, err
	}
	return ulid.Parse(id)
}

// runWorker moves orders from the queue to the database until ctx is cancelled.
func (d *redisCounter) runWorker(ctx context.Context) {
	for ctx.Err() == nil {
		if err := d.storeBatch(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("cannot store the queued orders", "cause", err)
		}
		pause.Sleep(ctx, workerInterval)
	}
}

// storeBatch deletes orders from the queue only after storing them. It may therefore read an order twice, so the
// INSERT ignores duplicates.
func (d *redisCounter) storeBatch(ctx context.Context) error {
	entries, err := d.client.XRangeN(ctx, d.queueKey(), "-", "+", workerBatchSize).Result()
	if err != nil || len(entries) == 0 {
		return err
	}
	orders := make([]orderRow, len(entries))
	entryIDs := make([]string, len(entries))
	for i, entry := range entries {
		readField := func(name string) string { return fmt.Sprint(entry.Values[name]) }
		id, err := ulid.Parse(readField("id"))
		if err != nil {
			return err
		}
		orders[i] = newOrderRow(id, readField("sku"), readField("buyer"), readField("key"))
		entryIDs[i] = entry.ID
	}
	ignoreDuplicates := clause.OnConflict{DoUpdates: clause.AssignmentColumns([]string{"line"})}
	if err := d.orm(ctx).Clauses(ignoreDuplicates).CreateInBatches(orders, d.db.RowsPerStatement).Error; err != nil {
		return err
	}
	return d.client.XDel(ctx, d.queueKey(), entryIDs...).Err()
}

func (d *redisCounter) loadStock(ctx context.Context, sku string) error {
	units, err := d.readAvailable(ctx, sku)
	if err != nil {
		return err
	}
	return d.client.Set(ctx, d.stockKey(sku), units, 0).Err()
}

// reconcile copies the Redis counter to the item row, once the queue is empty.
func (d *redisCounter) reconcile(ctx context.Context, sku string) (int64, error) {
	queued, err := d.client.XLen(ctx, d.queueKey()).Result()
	if err != nil || queued > 0 {
		return queued, err
	}
	available, err := d.client.Get(ctx, d.stockKey(sku)).Int64()
	if err != nil {
		return 0, err
	}
	const query = "UPDATE seckill_items SET available = ?, sold = total - ? WHERE item_key = ?"
	return 0, d.orm(ctx).Exec(query, available, available, sku).Error
}
