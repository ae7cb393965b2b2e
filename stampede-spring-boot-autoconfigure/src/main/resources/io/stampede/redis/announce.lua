-- Follows roster.lua in the scripts that evict, which end by returning `announce()`.
--
-- ARGV   deadline, node, a fresh token that also names this eviction, near-copy lease, partition, the announcement;
--        then each key's bucket; then the script's own
-- Reply  now, how long unknown nodes may still trust their copies; then each other node that holds a near-copy
--        lease, and the time that it has left

local late, node, token, lease, partition, announcement = now > takeNumber(), take(), take(), takeNumber(), take(), take()
local beforeBuckets = taken
taken = taken + #KEYS

-- Lua's stack takes only so many arguments.
local MOST_ARGUMENTS = 1000

local function stamp()
  local time = digits(now)
  for from = 1, #KEYS, MOST_ARGUMENTS / 2 do
    local fields, size = {}, 0
    for k = from, math.min(from + MOST_ARGUMENTS / 2 - 1, #KEYS) do
      fields[size + 1], fields[size + 2], size = ARGV[beforeBuckets + k], time, size + 2
    end
    local added = redis.pcall('HSET', stamps, unpack(fields))
    if added ~= 0 then -- only a new bucket can have made the key anew, without its start and expiry
      openStamps()
    end
    if type(added) == 'table' then -- the key held something else
      redis.call('HSET', stamps, unpack(fields))
    end
  end
end

local function announce()
  stamp()
  local fields = hash(roster)
  local epoch, born = openRoster(token, fields.epoch, fields.born, fields.seq)
  local number = digits(redis.call('HINCRBY', roster, 'seq', '1'))
  publish('events', 'E ' .. partition .. ' ' .. epoch .. ' ' .. number .. ' ' .. node .. ' ' .. token .. announcement)

  local reply = { now, math.max(0, math.min(lease, born + lease - now)) }
  for holder, ends in pairs(livingNodes(fields)) do
    if holder ~= node and ends > now then
      reply[#reply + 1], reply[#reply + 2] = holder, math.min(lease, ends - now)
    end
  end
  return reply
end

