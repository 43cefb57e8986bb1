-- Returns 1 if all locks are held and were extended, and 0 otherwise.
-- On a server with replicas, a success is {1, replicas that must confirm, end of the last failover pause}.
--include settings
--include extend.lua
if holds_all == 0 or not waits_for_replicas then return holds_all end
--include clock.lua
--include replicas.lua

local replication = check_replicas(true)
if not replication then return holds_all end
return replication.refusal or {holds_all, replication.required_replicas, replication.pause_end}
