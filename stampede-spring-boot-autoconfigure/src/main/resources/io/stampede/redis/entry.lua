-- Follows writing.lua in every script that changes entries. docs/redis-format.md lists an entry's fields.

local HEADER_BYTES = 40
local MOST_GROUPS = 1024
local tokens, extended = {}, {}

-- The token of a group's present generation, or false. `field` is `g:<group>`.
local function generation(field)
  local token = tokens[field]
  if token == nil then
    token = redis.pcall('GET', base .. field)
    token = type(token) == 'string' and #token <= 64 and token
    tokens[field] = token
  end
  return token
end

-- An entry's fields, and whether it is void: not a hash, or in a group whose generation has ended or been lost.
local function open(key)
  local entry, void = hash(key)
  for field, token in pairs(entry) do
    if string.byte(field) == 103 and generation(field) ~= token then -- 103 is 'g'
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

-- When a value's load ended, and the ages at which it turns stale and useless.
local function lifetime(value)
  if #value < HEADER_BYTES then
    return 0, 0, 0
  end
  return struct.unpack('>ddd', value)
end

-- Empties an entry but for the time of its next lease, which outlives evictions.
local function wipe(key, nextLease)
  local entry = {}
  redis.call('DEL', key)
  if timeOf(nextLease) > now then
    set(key, entry, 'n', nextLease)
    redis.call('PEXPIRE', key, millis(timeOf(nextLease) - now))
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

-- Puts an entry in some groups, beginning a generation for any that has none. One ticket may claim twice, so the time
-- is part of the token: a generation that began again under an old token would revive its entries.
local function enrol(key, entry, groups, seed)
  local token = seed .. '.' .. digits(now)
  local count = 0
  for field in pairs(entry) do
    count = count + (startsWith(field, 'g:') and 1 or 0)
  end
  if count > MOST_GROUPS then
    entry = wipe(key, entry.n)
  end
  for _, field in ipairs(groups) do
    if not generation(field) then
      redis.call('SET', base .. field, token, 'PX', 1000)
      tokens[field], extended[field] = token, nil
    end
    if not entry[field] then
      set(key, entry, field, tokens[field])
    end
  end
  return entry
end

-- Takes the arguments `<since> <count> <bucket>...`, and says whether any bucket may have seen an eviction after
-- `since`. Without a `since` there is nothing to miss.
local function takeOutdated()
  local since, outdated = takeNumber(), false
  for _ = 1, takeNumber() do
    local stamps = redis.pcall('HMGET', base .. 'stamps', 'born', take())
    outdated = outdated or not stamps[1] or timeOf(stamps[1]) > since or timeOf(stamps[2]) > since
  end
  return outdated
end

-- Drops the fields that have run out, and has the entry and its groups last as long as the rest.
local function settle(key, entry)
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
    if startsWith(field, 'g:') and (extended[field] or 0) < last then
      extended[field] = last
      if redis.call('PTTL', base .. field) * 1000 < last - now then
        redis.call('PEXPIRE', base .. field, millis(last - now))
      end
    end
  end
end

-- The holder of a lease that has not run out, the time that it has left, and whether its load is running.
local function leaseOf(entry, variant)
  local ends, holder, running = string.match(entry['l:' .. variant] or '', '^(%d+) (%d+) (%d)$')
  if ends and tonumber(ends) > now then
    return holder, tonumber(ends) - now, running == '1'
  end
end

local function wakeWaiters(key, entry)
  if entry.w then
    unset(key, entry, 'w')
    publish('events', 'W ' .. key)
  end
end

