-- Follows writing.lua in the scripts that use a partition's roster: its epoch, the number of its evictions, and for
-- each node `n:<node>`, which holds when its near-copy lease ends and when it was last seen.

local ROSTER_MILLIS = 3600000
local SEEN_FOR = 3000000
local roster = base .. 'nodes'

-- The epoch, its start and its number of evictions. A roster that Redis has lost begins anew with this token.
local function openRoster(token)
  local head = redis.pcall('HMGET', roster, 'epoch', 'born', 'seq')
  local epoch, born, evictions = head[1] or '', timeOf(head[2]), timeOf(head[3])
  if string.find(epoch, '^%x+$') and born > 0 and born <= now and head[3] == digits(evictions) then
    return epoch, born, evictions
  end
  redis.call('DEL', roster)
  redis.call('HSET', roster, 'epoch', token, 'born', digits(now), 'seq', 0)
  redis.call('PEXPIRE', roster, ROSTER_MILLIS)
  return token, now, 0
end

-- When the lease of each living node ends. Dead nodes are struck off.
local function livingNodes()
  local nodes = {}
  for field, value in pairs((hash(roster))) do
    local node, seen = string.match(field, '^n:(.+)'), tonumber(string.match(value, ' (%d+)$'))
    if node and seen and seen > now then -- Redis's clock has gone back
      nodes[node] = now + SEEN_FOR
      redis.call('HSET', roster, field, digits(nodes[node]) .. ' ' .. digits(now))
    elseif node and seen and seen + SEEN_FOR > now then
      nodes[node] = timeOf(value)
    elseif node then
      redis.call('HDEL', roster, field)
    end
  end
  return nodes
end

-- The stamps say when each bucket of keys last saw an eviction, for all times since they were `born`.
local function openStamps()
  local stamps = base .. 'stamps'
  if type(redis.pcall('HSETNX', stamps, 'born', digits(now))) == 'table' then
    redis.call('DEL', stamps)
    redis.call('HSET', stamps, 'born', digits(now))
  end
  redis.call('PEXPIRE', stamps, ROSTER_MILLIS)
  return stamps
end

