-- Returns the text of an INFO section. Raises NOINFO if the server refuses the command.
local function read_info(section)
  local reply = redis.pcall('INFO', section)
  if type(reply) == 'string' then return reply end
  -- miniredis returns this error. It has no replicas.
  if string.find(reply.err, 'section (replication) is not supported', 1, true) then return '' end
  error('NOINFO')
end

-- Returns the value of the field called name in the text of an INFO section, or nil if it is absent.
local function parse_info_field(text, name) return string.match(text, '\n' .. name .. ':([^\r]*)') end
