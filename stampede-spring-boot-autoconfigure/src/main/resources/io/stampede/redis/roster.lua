-- Helpers for a partition's roster, the hash that lists the living nodes. This file follows writing.lua. The roster
-- holds an epoch, which is a token that changes if Redis loses the roster, and the number of evictions in that epoch.
-- For each node, `n:<node>` holds when its near-cache lease ends and when it was last seen.
--
-- Two more kinds of field serve LOCAL caches. A subject is a cache, or all tags. `s:<subject>` holds the time and the
-- number of its latest eviction. A node with no subscription holds a lease on some subjects only: `p:<node>` has the
-- lease's end, and then those subjects, each between line breaks.
--
-- The other fields keep evictions from being lost. `w:<node>` is a node's record: the time of its last write here, and
-- when it was last in sync, with no eviction waiting to be sent. `unlisted` stands in for the nodes that have no record,
-- and `lost` is the latest time at which a node was in sync that the others have since given up on.
-- `c:<subject>` marks a cache that some node evicts, and `t:<subject>` one that has tags.
--
-- `verified` is the time until which this server is known to have all evictions. No replica gets that field, so it is
-- missing after a failover. The server is then in doubt until every node has been in sync on it, and meanwhile the
-- field holds minus the time at which the doubt began.

local SEEN_FOR = 3000000
local roster, stamps = base .. 'nodes', base .. 'stamps'

-- The log is a hash with the latest evictions' messages, each under its number modulo the log's size.
local log, LOG_SIZE = base .. 'log', 1000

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

local function inSyncAt(record)
  return timeOf(string.match(record, ' (%d+)$'))
end

-- Takes the field `verified`, and returns since when the server has been in doubt, or nil if it is not.
local function doubtedSince(verified)
  local time = tonumber(verified) or -now
  return time < now and math.min(math.abs(time), now) or nil
end

-- Takes the time of a node's last write that Redis has confirmed to it in this epoch, and the node's record. If the
-- record is older, a failover has lost writes. A new epoch then makes all nodes drop their copies, and repeat their
-- evictions from the time in `rewound` on. Returns the epoch, its start and that time.
local function checkForLoss(confirmed, record, token, epoch, born, rewound)
  local survived = math.max(timeOf(record), born)
  if confirmed <= survived then
    return epoch, born, rewound
  end
  if rewound > 0 and now - born < 60000000 then -- some nodes may not have heard of the loss before this one
    survived = math.min(survived, rewound)
  end
  redis.call('HSET', roster, 'epoch', token, 'born', digits(now), 'rewound', digits(survived))
  redis.call('HDEL', roster, 'verified')
  return token, now, survived
end

-- Returns a node's record after a write. The time never goes back, even if Redis's clock does.
local function recordOf(before, inSync)
  return digits(math.max(timeOf(before), now)) .. ' ' .. digits(inSync)
end

local function forget(node)
  redis.call('HDEL', roster, 'w:' .. node)
  redis.call('HSET', roster, 'unlisted', digits(now))
end

-- Returns when the near-cache lease of each living node ends, and removes the nodes that have been silent too long.
local function livingNodes(fields)
  local nodes = {}
  for field, value in pairs(fields) do
    local kind = string.sub(field, 1, 2)
    if kind == 'n:' then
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
    elseif kind == 'p:' and timeOf(value) < now then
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

