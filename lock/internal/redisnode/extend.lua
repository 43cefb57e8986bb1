-- Sets the TTL of each lock that has the value ARGV[1] to ARGV[2] milliseconds.
-- holds_all is 1 if all locks have that value, and 0 otherwise.
local holds_all = 1
for i = 1, #KEYS, keys_per_lock do
  if redis.call('GET', KEYS[i]) == ARGV[1] then
    redis.call('PEXPIRE', KEYS[i], ARGV[2])
  else
    holds_all = 0
  end
end
