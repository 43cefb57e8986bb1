-- The durability check of acquire.lua, without a lock. ARGV[1] is 1 for a durable request.
--include settings
--include info.lua
--include durability.lua
return check_durability(ARGV[1] == '1') or 1
