-- A primary is not notified when one of its replicas is promoted. It sees only a disconnect, and keeps accepting writes
-- that the new primary will never receive. So a primary that loses a replica starts a failover pause: it refuses grants
-- and renewals until its clients have had time to learn of a failover.
--
-- The last observed replica state is stored in a key, so that the pause also applies to a client that has just
-- connected. The key holds a JSON record, with times in milliseconds:
--   primary        the replication ID of the primary that wrote the record
--   at             the time of the observation
--   online         the number of online replicas
--   silent         how many of those lag by max_replica_lag_ms or more
--   departures     the total number of replica disconnects
--   grants_from    the end of the pause for grants
--   renewals_from  the end of the pause for renewals
--include replica-settings
--include info.lua

-- An unchanged record is rewritten at this age.
local record_refresh_ms = 250
-- A gap of this length between two observations is too short for a replica to connect and then be promoted.
local max_observation_gap_ms = 1000

local function count_replicas(replication_info)
  local online_count = 0
  local silent_count = 0
  for replica in string.gmatch(replication_info, 'state=online[^\n]*') do
    online_count = online_count + 1
    local lag_ms = 1000 * (string.match(replica, 'lag=(%d+)') or 0)
    if lag_ms >= max_replica_lag_ms then silent_count = silent_count + 1 end
  end
  return online_count, silent_count
end

-- Every replica requests one sync when it connects, so disconnects = syncs - connected replicas.
local function count_disconnects(replication_info)
  local stats = read_info('stats')
  local sync_count = (parse_info_field(stats, 'sync_full') or 0) + (parse_info_field(stats, 'sync_partial_ok') or 0)
  return sync_count - (parse_info_field(replication_info, 'connected_slaves') or 0)
end

-- Sets current.grants_from and current.renewals_from by comparing the current record with the previous one.
local function update_pauses(current, previous, disconnect_pause_ms)
  current.grants_from = previous.grants_from
  current.renewals_from = previous.renewals_from
  local function extend_pause(pause_ms, is_loss_certain, is_loss_possible)
    if is_loss_certain then current.renewals_from = math.max(current.renewals_from, current.at + pause_ms) end
    -- Every renewal is an observation, so only a grant can follow a long gap between observations.
    if is_loss_certain or (is_loss_possible and current.at - previous.at > max_observation_gap_ms) then
      current.grants_from = math.max(current.grants_from, current.at + pause_ms)
    end
  end
  extend_pause(disconnect_pause_ms, current.online < previous.online, current.departures ~= previous.departures)
  -- After the primary itself has stalled, all replicas appear silent until it has read their pending reports.
  extend_pause(short_pause_ms, current.silent > previous.silent, current.silent > 0)
end

-- Updates the stored record with the current observation, and returns the record.
local function update_replica_record(replication_info, online_count, silent_count)
  -- A script in a Cluster can access only its own slot, so each shard has a record.
  local is_cluster = parse_info_field(read_info('cluster'), 'cluster_enabled') == '1'
  local hash_tag = is_cluster and string.match(KEYS[1], '^{%d+}', prefix_length + 1) or ''
  local record_key = string.sub(KEYS[1], 1, prefix_length) .. hash_tag .. 'replicas'

  local current = {
    primary = parse_info_field(replication_info, 'master_replid'),
    at = math.floor(get_time_us() / 1000),
    online = online_count,
    silent = silent_count,
  }
  local stored_json = redis.call('GET', record_key)
  local previous = stored_json and cjson.decode(stored_json)
  -- The record is invalid if it was replicated from an earlier primary, or if the clock has gone back.
  if not previous or previous.primary ~= current.primary or previous.at > current.at then
    previous = {at = 0, online = 0, silent = 0, departures = 0, grants_from = 0, renewals_from = 0}
    -- CONFIG RESETSTAT resets the disconnect count, but a backlog without any replica still proves a disconnect.
    if not stored_json and online_count == 0 then previous.departures = nil end
  end
  local is_unchanged = online_count == previous.online and silent_count == previous.silent
  if is_unchanged and current.at - previous.at < record_refresh_ms then return previous end

  current.departures = count_disconnects(replication_info)
  -- The nodes of a Cluster notify each other of a failover immediately, so the short pause is sufficient there.
  update_pauses(current, previous, is_cluster and short_pause_ms or failover_pause_ms)
  redis.call('SET', record_key, cjson.encode(current))
  return current
end

-- Returns nil if the server has no replicas and no replication backlog. Otherwise it returns either {refusal}, which
-- is an error reply, or {required_replicas, pause_end}.
-- A refusal starts with READONLY, which makes go-redis close the connection and resolve the primary again.
local function check_replicas(is_renewal)
  local replication_info = read_info('replication')
  if parse_info_field(replication_info, 'role') == 'slave' then
    return {refusal = {err = 'READONLY this Redis is a replica, and locks are kept on the primary'}}
  end
  local online_count, silent_count = count_replicas(replication_info)
  if online_count == 0 and parse_info_field(replication_info, 'repl_backlog_active') ~= '1' then return nil end

  local record = update_replica_record(replication_info, online_count, silent_count)
  local time_ms = get_time_us() / 1000
  local pause_end = record.grants_from
  if is_renewal and time_ms < record.grants_from then pause_end = record.renewals_from end
  if time_ms < pause_end then return {refusal = {err = 'READONLY REPLICALOST'}} end
  -- At least half must confirm: if most replicas are silent, the primary is probably partitioned and will be replaced.
  local required_replicas = math.max(online_count - silent_count, math.floor(online_count / 2))
  return {required_replicas = required_replicas, pause_end = pause_end}
end
