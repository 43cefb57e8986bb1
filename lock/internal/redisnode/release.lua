-- Frees the lock if value holds it, removes waiter_id from the wait queue unless stays_queued is given, and wakes the
-- first waiter. Returns 1 if value held the lock, and 0 otherwise.
local holder_key = KEYS[1]
local counter_key = KEYS[4]
local value = ARGV[1]
local channel_prefix = ARGV[2]
local waiter_id = ARGV[3] -- nil if the claim was never queued
local stays_queued = ARGV[4]

local holder = redis.call('GET', holder_key)
local was_holder = holder == value
if was_holder then redis.call('DEL', holder_key) end
if redis.call('PTTL', KEYS[2]) == -2 then return was_holder and 1 or 0 end -- there is no wait queue
--include clock.lua
--include sequence.lua
--include queue.lua

if stays_queued then redis.call('HDEL', waiters_key, get_value_field(waiter_id)) end
local first_waiter = find_first_live_waiter()
if first_waiter and waiter_id and not stays_queued then
  remove_waiter(waiter_id)
  if first_waiter == waiter_id then first_waiter = find_first_live_waiter() end
end

local is_free = was_holder or not holder
if first_waiter and first_waiter ~= waiter_id and is_free then
  local message = first_waiter
  -- Only the holder's release allows a direct grant. A missing key could mean that the server has lost a held lock.
  local next_value = was_holder and redis.call('HGET', waiters_key, get_value_field(first_waiter))
  if next_value then
    -- The grant expires with the waiter's queue entry, so a dead waiter blocks the queue no longer than without it.
    local entry_expiry_us = redis.call('HGET', waiters_key, first_waiter)
    redis.call('SET', holder_key, next_value, 'PX', math.ceil((entry_expiry_us - get_time_us()) / 1000))
    message = string.format('%s\n%d', first_waiter, next_sequence())
  end
  local client_id = string.match(first_waiter, '^[^/]*')
  -- Errors are ignored: waiters also poll, so an account without PUBLISH permission only makes them slower.
  redis.pcall('PUBLISH', channel_prefix .. client_id, message)
end
return was_holder and 1 or 0
