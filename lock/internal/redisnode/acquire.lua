-- Makes one attempt to acquire a lock or a set of locks.
--
-- Returns the sequence number of the grant, or 0 if the lock is held or another waiter is first in the queue.
-- Without a counter key, every grant has sequence number 1 and a waiter supplies its own queue_score.
-- If the script had to check the server, it returns an array instead:
-- {sequence number, replicas that must confirm, end of the last failover pause, remaining warm-up in ms,
--  time of this check if the server is safe and otherwise 0}
--include settings
local holder_key = KEYS[1]
local counter_key = keys_per_lock == 4 and KEYS[4]
local value = ARGV[1]
local ttl_ms = ARGV[2]
local safe_check_time = ARGV[3]
local is_durable = ARGV[4] == '1'
local waiter_id = ARGV[5] -- nil unless the claim waits
local accepts_direct_grant = ARGV[6] == '1'
local queue_score = ARGV[7]
--include clock.lua
--include sequence.lua

-- A server is safe if it is past its warm-up and has no replicas. That result is valid for 5 ms of server time, which
-- is too short for a restart or for the first sync of a replica. It does not cover the persistence settings.
local must_check_server = (has_warm_up or waits_for_replicas)
  and (is_durable or math.abs(get_time_us() - safe_check_time) > 5000)

-- The body defines try_acquire(may_grant, is_server_safe).
--include body

if not must_check_server then return try_acquire(true, true) end
--include replicas.lua

local remaining_warm_up_ms = 0
local is_warmed_up = true
if has_warm_up then
--include durability.lua
  local refusal = check_durability(is_durable)
  if refusal then return refusal end

  -- uptime_in_seconds is a difference of whole seconds, so assume that the server started at the end of its second.
  local uptime_seconds = parse_info_field(read_info('server'), 'uptime_in_seconds') or error('NOINFO')
  local start_second = math.floor(get_time_us() / 1000000) - uptime_seconds + 1
  local uptime_ms = math.floor(get_time_us() / 1000) - start_second * 1000
  remaining_warm_up_ms = math.max(0, math.min(tonumber(ttl_ms), max_warm_up_ms) - uptime_ms)
  is_warmed_up = uptime_ms >= max_warm_up_ms
end

local replication = waits_for_replicas and check_replicas(false)
if not replication then
  local sequence = try_acquire(remaining_warm_up_ms == 0, is_warmed_up)
  return {sequence, 0, 0, remaining_warm_up_ms, is_warmed_up and get_time_us() or 0}
end

-- try_acquire also runs for a refusal, so that the waiter keeps its position in the queue.
local sequence = try_acquire(remaining_warm_up_ms == 0 and not replication.refusal, false)
return replication.refusal or {sequence, replication.required_replicas, replication.pause_end, remaining_warm_up_ms, 0}
