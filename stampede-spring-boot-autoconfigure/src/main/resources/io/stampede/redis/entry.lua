-- Helpers for every script that changes entries. This file follows groups.lua and writing.lua. An entry is a hash, and
-- the page on the Redis format lists its fields.

local HEADER_BYTES = 40
local MOST_GROUPS = 1024
local LONGEST_SPARE_WAIVER = 3600000000
local extended = {}

-- The valid entries that opening.lua has read, until the script opens them.
local opened = {}

-- Returns an entry's fields, and whether the entry is void. It is void if the key is not a hash, or if one of the
-- groups that the call names has been evicted or lost.
local function open(key)
  local entry, void = opened[key], false
  opened[key] = nil
  if not entry then
    entry, void = hash(key)
  end
  for field, token in pairs(entry) do
    if tokens[field] ~= nil and tokens[field] ~= token then
      return { n = entry.n }, true
    end
  end
  return entry, void
end

local function set(key, entry, field, value)
  entry[field] = value
  redis.call('HSET', key, field, value)
end

local function unset(key, entry, field)
  if entry[field] then
    entry[field] = nil
    redis.call('HDEL', key, field)
  end
end

local function startsWith(text, start)
  return string.sub(text, 1, #start) == start
end

-- Returns when a value's load ended, the age at which it turns stale, and the age after which it is never served.
local function lifetime(value)
  if #value < HEADER_BYTES then
    return 0, 0, 0
  end
  return struct.unpack('>ddd', value)
end

-- Empties an entry, except for field `n`. That is the earliest time of the next load under lease.min-interval, which an
-- eviction must not reset.
local function wipe(key, nextLoad)
  local entry = {}
  redis.call('DEL', key)
  if timeOf(nextLoad) > now then
    set(key, entry, 'n', nextLoad)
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

-- Puts an entry in some groups, and begins a generation for each group that has none. A new token must differ from all
-- earlier ones, or it would revive evicted entries. One ticket may be claimed twice, so the token holds the time as
-- well as the seed.
local function joinGroups(key, entry, groups, seed)
  local token = seed .. '.' .. digits(now)
  local count = 0
  for field in pairs(entry) do
    count = count + (startsWith(field, 'g:') and 1 or 0)
  end
  if count > MOST_GROUPS then
    entry = wipe(key, entry.n)
  end
  for _, field in ipairs(groups) do
    if not tokens[field] then
      redis.call('SET', base .. field, token, 'PX', 1000)
      tokens[field], extended[field] = token, nil
    end
    if not entry[field] then
      set(key, entry, field, tokens[field])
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

-- Removes the fields that have expired, and makes the entry and its groups' keys last as long as the remaining fields.
local function updateExpiry(key, entry)
  local last = 0
  for field, value in pairs(entry) do
    local ends
    if startsWith(field, 'v1:') then
      local loadedAt, _, limit = lifetime(value)
      ends = loadedAt <= now and limit < 1e15 and loadedAt + limit or 0
    elseif field == 'n' or string.find(field, '^[tlb]:') then
      ends = timeOf(value)
    end
    if ends and ends > now then
      last = math.max(last, ends)
    elseif ends then
      unset(key, entry, field)
    end
  end
  if last == 0 then
    redis.call('DEL', key)
    return
  end
  redis.call('PEXPIRE', key, millis(last - now))
  for field in pairs(entry) do
    if tokens[field] and named[base .. field] and (extended[field] or 0) < last then
      extended[field] = last
      if redis.call('PTTL', base .. field) * 1000 < last - now then
        redis.call('PEXPIRE', base .. field, millis(last - now))
      end
    end
  end
end

-- Returns the ticket that holds the lease, the time that is left, and whether its load is running or has only reserved
-- the key. Returns nothing if the lease is free.
local function leaseOf(entry, variant)
  local ends, holder, running = string.match(entry['l:' .. variant] or '', '^(%d+) (%d+) (%d)$')
  if ends and tonumber(ends) > now then
    return holder, tonumber(ends) - now, running == '1'
  end
end

-- Lets the nodes load a key side by side until `ends`, because its last result was not one for Redis and a node that
-- waited would gain nothing. The waiver names the entry's version, so a value that any release then writes ends it.
local function waiveLease(key, entry, variant, ends)
  set(key, entry, 'l:' .. variant .. ':waived', digits(ends) .. ' ' .. string.sub(entry['s:' .. variant] or '', 1, 32))
end

local function isLeaseWaived(entry, variant)
  local waiver = entry['l:' .. variant .. ':waived']
  return timeOf(waiver) > now
    and string.match(waiver, '^%d+ (.*)$') == string.sub(entry['s:' .. variant] or '', 1, 32)
end

-- The shape of a value that stays in the process of its node. Redis is sent only its header.
local IN_PROCESS = 'local'

-- Waives the lease for a value that stays in a process. The waiver outlasts the value, to cover the loads that follow
-- its expiry.
local function waiveLeaseFor(key, entry, variant, header)
  local loadedAt, _, limit = lifetime(header)
  waiveLease(key, entry, variant, loadedAt + limit + math.min(limit, LONGEST_SPARE_WAIVER))
end

local function wakeWaiters(key, entry)
  if entry.w then
    unset(key, entry, 'w')
    publish('events', 'W ' .. key)
  end
end

