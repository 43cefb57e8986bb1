-- The wait queue of a lock: a sorted set of waiter IDs, in order of arrival.
local queue_key = KEYS[2]
-- A hash with up to two fields per waiter:
--   waiter_id         the time, in microseconds, at which its queue entry expires
--   '=' .. waiter_id  its lock value, if a release may grant the lock directly to it
local waiters_key = KEYS[3]

local function get_value_field(waiter) return '=' .. waiter end

local function remove_waiter(waiter)
  redis.call('ZREM', queue_key, waiter)
  redis.call('HDEL', waiters_key, waiter, get_value_field(waiter))
end

-- Removes expired entries from the head of the queue, and returns the first remaining waiter ID or nil.
local function find_first_live_waiter()
  while true do
    local waiter = redis.call('ZRANGE', queue_key, '0', '0')[1]
    if not waiter or tonumber(redis.call('HGET', waiters_key, waiter) or 0) > get_time_us() then
      return waiter
    end
    remove_waiter(waiter)
  end
end
