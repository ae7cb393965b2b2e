-- The part of a heartbeat that makes up for evictions which a fault has hidden. This file follows roster.lua.
--
-- ARGV   the epoch and time of the node's last confirmed write; when the node was in sync, or 0 if it has a backlog; the
--        nodes to forget, with spaces between them; whether to review (1 or 0), and a line of
--        `<1 if tagged, or 0> <subject>` for each cache that the node evicts
-- Reply  the time to which a failover rewound the roster, or 0; the time of the node's write before this one, or 0;
--        since when the server has been in doubt, or 0; and for a review, lines of
--        `node <last in sync> <node>` for the other nodes, `lost <last in sync>` for the last node that was given up on, and
--        `cache <1 or 0> <subject>` for the evicted caches

-- A cache that nobody has evicted or listed for a day is forgotten, so that new nodes no longer take it for an evicted one.
local SUBJECT_KEPT_FOR = 86400000000

-- A little more than the longest time between two heartbeats of a living node. A snapshot that Redis restarts from has
-- the field `verified`, and is in doubt only because that has run out.
local VERIFIED_FOR = 3500000

-- `g:<node>` is the time of the last write by a node that the others have given up on. Only peers.lua reads it, to list
-- the node as missing. Every heartbeat reads the whole roster, so a review keeps no more than so many of these fields.
local MISSING_KEPT_FOR, MOST_MISSING = 3600000000, 100

-- When a doubt begins, the other nodes have not been here yet. If their records say otherwise, they were written on a
-- server whose clock is ahead, and are set back.
local function allInSyncSince(time, begins, node)
  local all = true
  for field, record in pairs(hash(roster)) do
    if string.sub(field, 1, 2) == 'w:' then
      local ahead = begins and field ~= 'w:' .. node and inSyncAt(record) >= time
      if ahead then
        redis.call('HSET', roster, field, digits(timeOf(record)) .. ' ' .. digits(time - 1))
      end
      all = all and not ahead and inSyncAt(record) >= time
    end
  end
  return all
end

-- Renews the field `verified`, or begins or ends a doubt. Returns since when the server has been in doubt, or 0.
local function verify(node)
  local before = redis.call('HGET', roster, 'verified')
  local since = doubtedSince(before)
  local begins = since and digits(-since) ~= before
  if since and allInSyncSince(since, begins, node) then
    since = nil
  elseif begins then
    publish('events', 'H ' .. base)
  end

  -- Replicas get the deletion, since a full copy of the data has the field, but not the write. Some servers have no
  -- such choice. There a failover is found only when the field runs out, or when a node misses its own last write.
  redis.call('HDEL', roster, 'verified')
  local withheld = pcall(function()
    redis.set_repl(redis.REPL_NONE)
  end)
  redis.pcall('HSET', roster, 'verified', digits(since and -since or now + VERIFIED_FOR))
  if withheld then
    redis.set_repl(redis.REPL_ALL)
  end
  return since or 0
end

local function review(node, ownCaches)
  for tagged, subject in string.gmatch(ownCaches, '([01]) ([^\n]+)') do
    redis.call('HSET', roster, (tagged == '1' and 't:' or 'c:') .. subject, digits(now))
  end
  local lines, fields, missing = {}, hash(roster), 0
  for field, value in pairs(fields) do
    local kind, name = string.match(field, '^([wctsg]):([^\r\n]+)$')
    if field == 'lost' then
      lines[#lines + 1] = 'lost ' .. digits(timeOf(value))
    elseif kind == 'w' then
      if name ~= node then
        lines[#lines + 1] = 'node ' .. digits(inSyncAt(value)) .. ' ' .. name
      end
    elseif kind == 'g' then
      if fields['w:' .. name] or now - timeOf(value) > MISSING_KEPT_FOR or missing == MOST_MISSING then
        redis.call('HDEL', roster, field)
      else
        missing = missing + 1
      end
    elseif kind and now - timeOf(value) > SUBJECT_KEPT_FOR then
      redis.call('HDEL', roster, field)
    elseif kind then
      lines[#lines + 1] = (kind == 't' and 'cache 1 ' or 'cache 0 ') .. name
    end
  end
  return table.concat(lines, '\n')
end

-- Takes the first two arguments. Returns the epoch that the node knows, the epoch after a check for lost writes, the time
-- to which a failover rewound the roster, and the node's record.
local function checkLastWrite(node, token, epoch, born)
  local knownEpoch, confirmed = take(), takeNumber()
  local record, unlisted, rewound = unpack(redis.call('HMGET', roster, 'w:' .. node, 'unlisted', 'rewound'))
  rewound = timeOf(rewound)
  if knownEpoch == epoch then
    epoch, born, rewound = checkForLoss(confirmed, record or unlisted, token, epoch, born, rewound)
  end
  return knownEpoch, epoch, rewound, record
end

-- Removes a node's record, unless a failover has lost writes and the node has not heard of that. It then stays listed,
-- so that the others find it missing.
local function leave(node, token, epoch, born)
  local knownEpoch, epochNow, rewound = checkLastWrite(node, token, epoch, born)
  if knownEpoch == epochNow or rewound == 0 then
    forget(node)
    redis.call('HDEL', roster, 'g:' .. node)
  end
end

-- Returns the epoch, which is a new one if writes turn out to be lost, and then the four items of the reply.
local function recover(node, token, epochBefore, born)
  local knownEpoch, epoch, rewound, record = checkLastWrite(node, token, epochBefore, born)
  local inSync, forgotten, reviews, ownCaches = takeNumber(), take(), take() == '1', take()

  -- A node that is about to learn of a new epoch may have evictions to repeat, so it is not in sync yet.
  if not record then
    inSync = now
  elseif inSync <= 0 or knownEpoch ~= epoch then
    inSync = math.min(inSyncAt(record), now - 1) -- the record may be from a server whose clock is ahead
  end
  redis.call('HSET', roster, 'w:' .. node, recordOf(record, math.min(inSync, now)))

  for other in string.gmatch(forgotten, '%S+') do
    local last, lost = unpack(redis.call('HMGET', roster, 'w:' .. other, 'lost'))
    if last then
      redis.call('HSET', roster, 'lost', digits(math.max(inSyncAt(last), timeOf(lost))))
      redis.call('HSET', roster, 'g:' .. other, digits(timeOf(last)))
      forget(other)
    end
  end
  local doubted = verify(node)
  return epoch, rewound, timeOf(record), doubted, reviews and review(node, ownCaches) or ''
end

