-- Runs the body, a script for one lock, for each lock of a set. Returns the minimum of the results.
--include settings
local function run_for_lock(KEYS)
--include body
end

local min_result = math.huge
for i = 1, #KEYS, keys_per_lock do
  local lock_keys = {unpack(KEYS, i, i + keys_per_lock - 1)}
  local result = run_for_lock(lock_keys)
  min_result = math.min(min_result, result)
end
return min_result
