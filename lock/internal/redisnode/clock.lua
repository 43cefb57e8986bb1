-- Returns the server time in microseconds. TIME is called at most once per script run.
local cached_time_us
local function get_time_us()
  if not cached_time_us then
    local time = redis.call('TIME')
    cached_time_us = time[1] * 1000000 + time[2]
  end
  return cached_time_us
end
