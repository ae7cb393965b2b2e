-- Helpers for a partition's roster, the hash that lists the living nodes. This file follows writing.lua. The roster
-- holds an epoch, which is a token that changes if Redis loses the roster, and the number of evictions in that epoch.
-- For each node, `n:<node>` holds when its near-cache lease ends and when it was last seen.
--
-- Two more kinds of field serve LOCAL caches. A subject is a cache, or all tags. `s:<subject>` holds the time and the
-- number of its latest eviction. A node with no subscription holds a lease on some subjects only: `p:<node>` has the
-- lease's end, and then those subjects, each between line breaks.

local SEEN_FOR = 3000000
local roster, stamps = base .. 'nodes', base .. 'stamps'

-- Takes the roster's fields `epoch`, `born` and `seq`, and returns the epoch, its start and its number of evictions. A
-- roster that is missing or damaged begins anew, with `token` as its epoch.
local function openRoster(token, epoch, start, seq)
  local born, evictions = timeOf(start), timeOf(seq)
  if string.find(epoch or '', '^%x+$') and born > 0 and born <= now and seq == digits(evictions) then
    return epoch, born, evictions
  end
  redis.call('DEL', roster)
  redis.call('HSET', roster, 'epoch', token, 'born', digits(now), 'seq', 0)
  keep(roster)
  return token, now, 0
end

-- Returns when the near-cache lease of each living node ends, and removes the nodes that have been silent too long.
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
    elseif string.sub(field, 1, 2) == 'p:' and timeOf(value) < now then
      redis.call('HDEL', roster, field)
    end
  end
  return nodes
end

-- Makes sure that the stamps exist. They are a hash with the time of each bucket's last eviction. Field `born` says
-- when the hash was created, since nothing is known of evictions before that.
local function openStamps()
  if type(redis.pcall('HSETNX', stamps, 'born', digits(now))) == 'table' then
    redis.call('DEL', stamps)
    redis.call('HSET', stamps, 'born', digits(now))
  end
  keep(stamps)
end

