-- Advances the counter in counter_key and returns its new value, or returns 1 if there is no counter.
-- The server time is the lower bound, so sequence numbers keep growing after a restart or a failover loses the counter.
local function next_sequence()
  if not counter_key then return 1 end
  local previous = tonumber(redis.call('GETSET', counter_key, string.format('%d', get_time_us()))) or 0
  if previous < get_time_us() then return get_time_us() end
  redis.call('SET', counter_key, string.format('%d', previous + 1))
  return previous + 1
end
