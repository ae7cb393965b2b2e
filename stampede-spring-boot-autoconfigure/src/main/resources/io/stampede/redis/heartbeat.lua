-- A node's heartbeat in one partition. It enters the node in the roster, and renews its near-cache lease. It fails on a
-- server that cannot be written to, so that the node treats such a server as out.
--
-- KEYS   the roster; the probe, the stamps, the limits and the key counts
-- ARGV   node, a fresh token, near-cache lease (0 for none, -1 to leave), whether this is the first partition (1 or 0);
--        the arguments of recovery.lua, of which a node that leaves sends the first two and nothing more;
--        the epoch and number of the last eviction that it has applied, whether it wants the log (1 or 0), a lease,
--        and the subjects to take that lease on, one to a line; then the number of automatic limits, and the report of
--        each as in limit.lua; then the names of the two keys of each key count to read
-- Reply  now, epoch, the number of evictions, the reply of recovery.lua with the missed messages before its review,
--        a line of `<number> <subject>` for each subject that was evicted beyond
--        where the node has reached, the number of nodes (first partition only); then the answer for each limit;
--        then each key count

local node, token, lease, first = take(), take(), takeNumber(), take() == '1'

-- This write must come first, because a Redis that is out of memory refuses only the first write of a script.
if named[base .. 'probe'] then
  redis.call('SET', base .. 'probe', '1', 'PX', 1000)
end
local epoch, born, evictions = openRoster(token, unpack(redis.pcall('HMGET', roster, 'epoch', 'born', 'seq')))
if named[stamps] then
  openStamps()
end

-- A heartbeat never shortens a lease, because the node may still serve near copies under the earlier one. Only a node
-- that leaves has stopped doing so.
local field, nodes = 'n:' .. node, 0
local before = redis.call('HGET', roster, field)
local rewound, previous, doubted, reviewed = 0, 0, 0, ''
if lease < 0 then
  redis.call('HDEL', roster, field, 'p:' .. node)
  leave(node, token, epoch, born)
else
  epoch, rewound, previous, doubted, reviewed = recover(node, token, epoch, born)
  local earlier = math.min(timeOf(before), now + SEEN_FOR) -- capped, in case Redis's clock has gone back
  redis.call('HSET', roster, field, digits(math.max(earlier, now + lease)) .. ' ' .. digits(now))
  keep(roster)
end

-- Returns the messages after number `reached`, or nothing unless the log has them all.
local function missedMessages(reached)
  if evictions - reached > LOG_SIZE or not named[log] then
    return ''
  end
  local places = {}
  for number = reached + 1, evictions do
    places[#places + 1] = number % LOG_SIZE
  end
  local messages = redis.pcall('HMGET', log, unpack(places))
  for i = 1, #places do
    local ofEpoch, number = string.match(messages[i] or '', '^E %d+ (%x+) (%d+) %S+ %S+\n')
    if ofEpoch ~= epoch or number + 0 ~= reached + i then
      return ''
    end
  end
  return table.concat(messages, '\n')
end

local function evictedAfter(reached)
  local lines = {}
  for name, value in pairs(hash(roster)) do
    local number = string.sub(name, 1, 2) == 's:' and string.match(value, '^%d+ (%d+)$')
    if number and now - timeOf(value) > SUBJECT_KEPT_FOR then
      redis.call('HDEL', roster, name)
    elseif number and number + 0 > reached and number + 0 <= evictions then
      lines[#lines + 1] = number .. ' ' .. string.sub(name, 3)
    end
  end
  return table.concat(lines, '\n')
end

local missed, evicted = '', ''
if lease >= 0 then
  local reachedEpoch, reached, readsLog, subjectLease, subjects = take(), takeNumber(), take() == '1', takeNumber(), take()
  if subjects ~= '' then
    redis.call('HSET', roster, 'p:' .. node, digits(now + subjectLease) .. '\n' .. subjects .. '\n')
  end
  if reachedEpoch ~= epoch or reached > evictions then
    evicted = evictedAfter(0)
  elseif reached < evictions then
    missed, evicted = readsLog and missedMessages(reached) or '', evictedAfter(reached)
  end
end

if first or not before then
  for _ in pairs(livingNodes(hash(roster))) do
    nodes = nodes + 1
  end
end
if first then
  publish('node:' .. node, 'P')
end

local reply = { now, epoch, evictions, rewound, previous, doubted, missed, reviewed, evicted, nodes }
for _ = 1, takeNumber() or 0 do
  shareLimit(node, reply)
end
while ARGV[taken + 1] do
  local latest, earlier = base .. take(), base .. take()
  local count = named[latest] and redis.pcall('PFCOUNT', latest, earlier)
  reply[#reply + 1] = type(count) == 'number' and count or 0
end
return reply
