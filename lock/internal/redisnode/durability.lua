-- Returns an error reply if the server is configured to lose the lock, and nil otherwise.
-- A setting that INFO does not report is accepted.
local function check_durability(is_durable)
  local function read_optional_info(section)
    local text = redis.pcall('INFO', section)
    return type(text) == 'string' and text or ''
  end

  if not allows_eviction then
    local memory = read_optional_info('memory')
    local policy = parse_info_field(memory, 'maxmemory_policy')
    -- Every lock has a TTL, so the volatile policies evict it too. With maxmemory 0, no policy evicts.
    if policy and policy ~= 'noeviction' and parse_info_field(memory, 'maxmemory') ~= '0' then
      return {err = 'EVICTIONPOLICY ' .. policy}
    end
  end

  if is_durable and parse_info_field(read_optional_info('persistence'), 'aof_enabled') == '0' then
    local replication = read_optional_info('replication')
    -- The backlog outlives the last replica by repl-backlog-ttl, so a replica's restart or a failover is not refused.
    local is_replicated = parse_info_field(replication, 'role') == 'slave'
      or parse_info_field(replication, 'repl_backlog_active') == '1'
    if not is_replicated and parse_info_field(replication, 'connected_slaves') == '0' then
      return {err = 'NOPERSISTENCE appendonly no'}
    end
  end
  return nil
end
