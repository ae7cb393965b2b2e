-- Follows writing.lua in the scripts that use a partition's roster: its epoch, the number of its evictions, and for
-- each node `n:<node>`, which holds when its near-copy lease ends and when it was last seen.

local ROSTER_MILLIS = 3600000
local SEEN_FOR = 3000000
local roster, stamps = base .. 'nodes', base .. 'stamps'

-- The epoch, its start and its number of evictions, given the roster's fields of those names. A roster that Redis has
-- lost begins anew with this token.
local function openRoster(token, epoch, start, seq)
  local born, evictions = timeOf(start), timeOf(seq)
  if string.find(epoch or '', '^%x+$') and born > 0 and born <= now and seq == digits(evictions) then
    return epoch, born, evictions
  end
  redis.call('DEL', roster)
  redis.call('HSET', roster, 'epoch', token, 'born', digits(now), 'seq', 0)
  redis.call('PEXPIRE', roster, ROSTER_MILLIS)
  return token, now, 0
end

-- When the lease of each living node ends. Dead nodes are struck off.
local function livingNodes(fields)
  local nodes = {}
  for field, value in pairs(fields) do
    if string.sub(field, 1, 2) == 'n:' then
      local node, ends, seen = string.sub(field, 3), string.match(value, '^(%d+) (%d+)$')
      local silence = seen and now - seen or SEEN_FOR
      if silence < 0 then -- Redis's clock has gone back
        nodes[node] = now + SEEN_FOR
        redis.call('HSET', roster, field, digits(nodes[node]) .. ' ' .. digits(now))
      elseif silence < SEEN_FOR then
        nodes[node] = ends + 0
      else
        redis.call('HDEL', roster, field)
      end
    end
  end
  return nodes
end

-- The stamps say when each bucket of keys last saw an eviction, for all times since they were `born`.
local function openStamps()
  if type(redis.pcall('HSETNX', stamps, 'born', digits(now))) == 'table' then
    redis.call('DEL', stamps)
    redis.call('HSET', stamps, 'born', digits(now))
  end
  redis.call('PEXPIRE', stamps, ROSTER_MILLIS)
end

