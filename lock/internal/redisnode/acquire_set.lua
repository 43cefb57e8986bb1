-- The body of acquire.lua for a set of locks.
--include queue.lua

-- Acquires all locks and returns their common sequence number, or acquires none and returns 0.
-- A free lock is granted only if may_grant is true and its wait queue is empty.
local function try_acquire(may_grant)
  for i = 1, #KEYS, keys_per_lock do
    -- The functions of queue.lua operate on these two keys.
    queue_key = KEYS[i + 1]
    waiters_key = KEYS[i + 2]
    local holder = redis.call('GET', KEYS[i])
    if holder ~= value and (holder or not may_grant or find_first_live_waiter()) then return 0 end
  end

  local sequence = 1
  for i = 1, #KEYS, keys_per_lock do
    redis.call('SET', KEYS[i], value, 'PX', ttl_ms)
    counter_key = counter_key and KEYS[i + 3] -- next_sequence operates on this key
    sequence = math.max(sequence, next_sequence())
  end
  if counter_key then
    for i = 1, #KEYS, keys_per_lock do
      redis.call('SET', KEYS[i + 3], string.format('%d', sequence))
    end
  end
  return sequence
end
