-- The body of acquire.lua for one lock.

-- Fast path: with no wait queue (PTTL returns -2), return before the closures below are allocated.
if not must_check_server and redis.call('PTTL', KEYS[2]) == -2 then
  if redis.call('SET', holder_key, value, 'NX', 'PX', ttl_ms) then return next_sequence() end
end
--include queue.lua

-- Returns the sequence number of the grant, or 0 after adding or refreshing the waiter's queue entry.
-- A free lock is granted only if may_grant is true. A later direct grant is allowed only if is_server_safe is true.
local function try_acquire(may_grant, is_server_safe)
  local first_waiter = find_first_live_waiter()
  local is_first = not first_waiter or first_waiter == waiter_id
    or (queue_score and tonumber(queue_score) < tonumber(redis.call('ZSCORE', queue_key, first_waiter)))
  if may_grant and is_first then
    if redis.call('SET', holder_key, value, 'NX', 'PX', ttl_ms) then return next_sequence() end
  end
  if redis.call('GET', holder_key) == value then -- an earlier reply was lost, or a release made a direct grant
    redis.call('PEXPIRE', holder_key, ttl_ms)
    return next_sequence()
  end

  if waiter_id then
    local waiter_ttl_ms = math.min(tonumber(ttl_ms), max_waiter_ttl_ms)
    if not redis.call('ZSCORE', queue_key, waiter_id) then
      redis.call('ZADD', queue_key, queue_score or string.format('%d', next_sequence()), waiter_id)
    end
    redis.call('HSET', waiters_key, waiter_id, string.format('%d', get_time_us() + waiter_ttl_ms * 1000))
    if accepts_direct_grant and is_server_safe then
      redis.call('HSET', waiters_key, get_value_field(waiter_id), value)
    else
      redis.call('HDEL', waiters_key, get_value_field(waiter_id))
    end
    if redis.call('PTTL', queue_key) < waiter_ttl_ms then
      redis.call('PEXPIRE', queue_key, waiter_ttl_ms)
      redis.call('PEXPIRE', waiters_key, waiter_ttl_ms)
    end
  end
  return 0
end
