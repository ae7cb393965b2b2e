-- Helpers for every script that changes entries. This file follows joining.lua and value.lua. An entry is a hash, and
-- the page on the Redis format lists its fields.

local MOST_GROUPS = 1024
local LONGEST_SPARE_WAIVER = 3600000000

-- Lua's `unpack` fails on long lists, so an entry's changes are split at this many fields.
local MOST_FIELDS = 1000

-- The first bytes of fields' names. Comparing them is much quicker than comparing text.
local GROUP, TICKET, VALUE, LEASE, PAUSE, COLON = 103, 116, 118, 108, 98, 58

-- The valid entries that opening.lua has read, until the script opens them.
local opened = {}

-- Returns an entry's fields, and whether the entry is void. It is void if the key is not a hash, or if one of the
-- groups that the call names has been evicted or lost.
local function open(key)
  local entry, void = opened[key], false
  if entry then
    opened[key] = nil
    return entry, void
  end
  entry, void = hash(key)
  for field, token in pairs(entry) do
    if tokens[field] ~= nil and tokens[field] ~= token then
      return { n = entry.n }, true
    end
  end
  return entry, void
end

-- The fields of the entry at hand that `set` and `unset` have changed. Only `save` sends them, all at once, because each
-- command costs Redis far more than each field.
local changed, changes = { '', '', '', '' }, 0

local function set(entry, field, value)
  changes = changes + 1
  entry[field], changed[changes] = value, field
end

local function unset(entry, field)
  if entry[field] then
    changes = changes + 1
    entry[field], changed[changes] = nil, field
  end
end

local function startsWith(text, start)
  return string.sub(text, 1, #start) == start
end

-- Empties an entry, except for field `n`. That is the earliest time of the next load under lease.min-interval, which an
-- eviction must not reset.
local function wipe(key, nextLoad)
  local entry = {}
  redis.call('DEL', key)
  if timeOf(nextLoad) > now then
    entry.n = nextLoad
    redis.call('HSET', key, 'n', nextLoad)
    redis.call('PEXPIRE', key, millis(timeOf(nextLoad) - now))
  end
  return entry
end

local function openToWrite(key)
  local entry, void = open(key)
  return void and wipe(key, entry.n) or entry
end

-- Takes the arguments `<count> <group>...`.
local function takeGroups()
  local groups = {}
  for i = 1, takeNumber() do
    groups[i] = 'g:' .. take()
  end
  return groups
end

-- Puts an entry in some groups. It must come before any other change, since it may empty the entry.
local function joinGroups(key, entry, groups, seed)
  local count = 0
  for field in pairs(entry) do
    count = count + (string.byte(field) == GROUP and 1 or 0)
  end
  if count > MOST_GROUPS then
    entry = wipe(key, entry.n)
  end
  for _, field in ipairs(groups) do
    local token = tokenOf(field, seed)
    if not entry[field] then
      set(entry, field, token)
    end
  end
  return entry
end

-- Takes the arguments `<since> <count> <bucket>...`, and returns whether any of the buckets may have seen an eviction
-- after `since`. That is the start of the caller's transaction, or -1 with none. The second result is true if there is
-- a transaction, but the call does not name the stamps. The third is the time of the buckets' latest eviction, or 0.
local function takeOutdated()
  local since, buckets, latest = takeNumber(), takeNumber(), 0
  local first = taken + 1
  taken = taken + buckets
  if not named[base .. 'stamps'] then
    return false, since >= 0, 0
  end
  local stamps = redis.pcall('HMGET', base .. 'stamps', 'born', unpack(ARGV, first, taken))
  for i = 2, #stamps do
    latest = math.max(latest, timeOf(stamps[i]))
  end
  return since >= 0 and (not stamps[1] or timeOf(stamps[1]) > since or latest > since), false, latest
end

-- HDEL comes first, because a Redis that is out of memory refuses only a script whose first write would take more.
local removed, added = { '', '' }, { '', '', '', '' }
local function sendChanges(key, entry)
  local removals, additions = 0, 0
  for i = 1, changes do
    local field = changed[i]
    local value = entry[field]
    if value then
      added[additions + 1], added[additions + 2], additions = field, value, additions + 2
    else
      removed[removals + 1], removals = field, removals + 1
    end
    if i == changes or i % MOST_FIELDS == 0 then
      if removals > 0 then
        redis.call('HDEL', key, unpack(removed, 1, removals))
      end
      if additions > 0 then
        redis.call('HSET', key, unpack(added, 1, additions))
      end
      removals, additions = 0, 0
    end
  end
end

-- Ends every change of an entry. It removes the fields that have expired, sends the changes, and makes the entry and its
-- groups' keys last as long as the remaining fields.
local function save(key, entry)
  local last = 0
  for field, value in pairs(entry) do
    local kind, second = string.byte(field, 1, 2)
    local ends
    if kind == VALUE and string.find(field, '^v1:') then
      ends = endOf(value)
    elseif field == 'n' or (second == COLON and (kind == TICKET or kind == LEASE or kind == PAUSE)) then
      ends = timeOf(value)
    end
    if ends and ends <= now then
      unset(entry, field)
    elseif ends and ends > last then
      last = ends
    end
  end
  if last == 0 then
    redis.call('DEL', key)
  else
    sendChanges(key, entry)
    redis.call('PEXPIRE', key, millis(last - now))
    for field in pairs(entry) do
      if tokens[field] then
        extendGroup(field, last)
      end
    end
  end
  changes = 0
end

-- Returns the ticket that holds the lease, the time that is left, and whether its load is running or has only reserved
-- the key. Returns nothing if the lease is free.
local function leaseOf(entry, variant)
  local ends, holder, running = string.match(entry['l:' .. variant] or '', '^(%d+) (%d+) (%d)$')
  local left = ends and ends - now
  if left and left > 0 then
    return holder, left, running == '1'
  end
end

-- Lets the nodes load a key side by side until `ends`, because its last result was not one for Redis and a node that
-- waited would gain nothing. The waiver names the entry's version, so a value that any release then writes ends it.
local function waiveLease(entry, variant, ends)
  set(entry, 'l:' .. variant .. ':waived', digits(ends) .. ' ' .. string.sub(entry['s:' .. variant] or '', 1, 32))
end

local function isLeaseWaived(entry, variant)
  local waiver = entry['l:' .. variant .. ':waived']
  return timeOf(waiver) > now
    and string.match(waiver, '^%d+ (.*)$') == string.sub(entry['s:' .. variant] or '', 1, 32)
end

-- Waives the lease for a value that stays in a process. The waiver outlasts the value, to cover the loads that follow
-- its expiry.
local function waiveLeaseFor(entry, variant, header)
  local loadedAt, _, limit = lifetime(header)
  waiveLease(entry, variant, loadedAt + limit + math.min(limit, LONGEST_SPARE_WAIVER))
end

local function wakeWaiters(key, entry)
  if entry.w then
    unset(entry, 'w')
    publish('events', 'W ' .. key)
  end
end

