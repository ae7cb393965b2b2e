-- The common part of the scripts that evict, which end by returning `announce()`. That records the time of the
-- eviction, gives it the next number, and publishes it to all nodes. This file follows roster.lua.
--
-- ARGV   deadline, node, a fresh token that also names this eviction, near-cache lease, partition, the message's lines,
--        the eviction's subjects, one to a line; the epoch and time of the node's last confirmed write;
--        the number of buckets, and each key's bucket; then the
--        arguments of the script itself
-- Reply  now, the eviction's epoch, the time of the node's write before this one or 0, the eviction's number,
--        how long nodes whose leases Redis has lost may still serve near copies; then
--        each other node that holds a near-cache lease or a lease on one of the subjects, and the time that it has left

local late, node, token, lease, partition, announcement = now > takeNumber(), take(), take(), takeNumber(), take(), take()
local subjects, knownEpoch, confirmed = take(), take(), takeNumber()
local buckets = takeNumber()
local beforeBuckets = taken
taken = taken + buckets

-- Lua's `unpack` fails on long lists, so commands are split at this many arguments.
local MOST_ARGUMENTS = 1000

-- Writes the time into each key's bucket, so that transactions which began earlier cannot store what they read.
local function stamp(time)
  for from = 1, buckets, MOST_ARGUMENTS / 2 do
    local fields, size = {}, 0
    for k = from, math.min(from + MOST_ARGUMENTS / 2 - 1, buckets) do
      fields[size + 1], fields[size + 2], size = ARGV[beforeBuckets + k], time, size + 2
    end
    local added = redis.pcall('HSET', stamps, unpack(fields))
    if added ~= 0 then -- HSET may have created the key, which then needs its `born` field and its expiry
      openStamps()
    end
    if type(added) == 'table' then -- the key held another type, and openStamps has replaced it
      redis.call('HSET', stamps, unpack(fields))
    end
  end
end

-- Returns when a node's lease on any of this eviction's subjects ends, or 0 if it has none.
local function subjectLease(value)
  for subject in string.gmatch(value and subjects or '', '[^\n]+') do
    if string.find(value, '\n' .. subject .. '\n', 1, true) then
      return timeOf(value)
    end
  end
  return 0
end

-- Keeps a message for nodes that have missed it. One that is left out costs them their near copies and their
-- in-process values, and empties the LOCAL caches that it concerns.
local function addToLog(number, message)
  if named[log] and #message <= 2000 then
    if type(redis.pcall('HSET', log, number % LOG_SIZE, message)) == 'table' then
      redis.call('DEL', log)
    end
    redis.call('PEXPIRE', log, '60000')
  end
end

-- While the slot is moving, one call names only the stamps, and a later one only the roster.
local function announce()
  local time = digits(now)
  if named[stamps] then
    stamp(time)
  end
  if not named[roster] then
    return { now }
  end
  local fields = hash(roster)
  local epoch, born, evictions = openRoster(token, fields.epoch, fields.born, fields.seq)
  local record = fields['w:' .. node]
  if knownEpoch == epoch then
    epoch, born = checkForLoss(confirmed, record or fields.unlisted, token, epoch, born, timeOf(fields.rewound))
  end

  -- The roster's changes share one command. Only a heartbeat makes a record, since this node may have left.
  local number = digits(evictions + 1)
  local changes = { 'seq', number, 'unlisted', time }
  if record then
    changes[3], changes[4] = 'w:' .. node, recordOf(record, inSyncAt(record))
  end
  for subject in string.gmatch(subjects, '[^\n]+') do
    changes[#changes + 1], changes[#changes + 2] = 's:' .. subject, time .. ' ' .. number
  end
  redis.call('HSET', roster, unpack(changes))
  local message = 'E ' .. partition .. ' ' .. epoch .. ' ' .. number .. ' ' .. node .. ' ' .. token .. announcement
  publish('events', message)
  addToLog(number, message)

  -- A new roster knows none of the leases from before its time, and a new primary may lack their last renewals.
  local unknownLeasesEnd = math.max(born, doubtedSince(fields.verified) or 0) + lease
  local reply = { now, epoch, timeOf(record), number, math.max(0, math.min(lease, unknownLeasesEnd - now)) }
  for holder, nearCacheEnds in pairs(livingNodes(fields)) do
    local ends = math.max(nearCacheEnds, subjectLease(fields['p:' .. holder]))
    if holder ~= node and ends > now then
      reply[#reply + 1], reply[#reply + 2] = holder, math.min(lease, ends - now)
    end
  end
  return reply
end

