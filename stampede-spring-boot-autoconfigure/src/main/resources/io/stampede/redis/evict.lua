-- Applies changes in one partition, and announces them.
--
-- KEYS   the entries and groups
-- ARGV   deadline, node, a fresh token that also names this eviction, near-copy lease, partition, the announcement;
--        then for each key its action and bucket. The actions: DROP a group, EVICT or EXPIRE an entry, or
--        PUT, followed by since and buckets, groups, variant, shape, value. Past the deadline a PUT only evicts.
-- Reply  now, how long unknown nodes may still trust their copies; then each other node that holds a near-copy
--        lease, and the time that it has left

local late, node, token, lease, partition, announcement = now > takeNumber(), take(), take(), takeNumber(), take(), take()
local buckets = {}

local function evict(key)
  local nextLease = redis.pcall('HGET', key, 'n')
  return wipe(key, type(nextLease) == 'string' and nextLease or nil)
end

local function expire(key)
  local entry = openToWrite(key)
  for field, value in pairs(entry) do
    if startsWith(field, 'v1:') and #value >= HEADER_BYTES then
      local loadedAt, life, limit = lifetime(value)
      local lost = math.max(0, life - (now - loadedAt))
      set(key, entry, field, struct.pack('>ddd', loadedAt, life - lost, limit) .. string.sub(value, 25))
    elseif string.find(field, '^[vtlb]') then
      unset(key, entry, field)
    end
  end
  settle(key, entry)
end

local function put(key, version)
  local outdated, groups, variant, shape, value = takeOutdated(), takeGroups(), take(), take(), take()
  local entry = evict(key)
  if not (late or outdated) then
    entry = enrol(key, entry, groups, version)
    set(key, entry, 'v1:' .. variant .. ':' .. shape, value)
    set(key, entry, 's:' .. variant, version)
    settle(key, entry)
  end
end

for k, key in ipairs(KEYS) do
  local action = take()
  buckets[take()] = true
  if action == 'DROP' then
    redis.call('DEL', key)
    tokens[string.sub(key, #base + 1)] = false
  elseif action == 'EVICT' then
    evict(key)
  elseif action == 'EXPIRE' then
    expire(key)
  else
    put(key, token .. '.' .. k)
  end
end

-- Stamped last, or a transaction's own evictions would count against its puts.
local stamps, stamp, stamped = openStamps(), digits(now), {}
for bucket in pairs(buckets) do
  stamped[#stamped + 1], stamped[#stamped + 2] = bucket, stamp
end
for from = 1, #stamped, 1000 do -- Lua's stack takes only so many arguments
  redis.call('HSET', stamps, unpack(stamped, from, math.min(from + 999, #stamped)))
end

local epoch, born = openRoster(token)
local number = redis.call('HINCRBY', roster, 'seq', 1)
publish('events', table.concat({ 'E', partition, epoch, digits(number), node, token }, ' ') .. announcement)

local reply = { now, math.max(0, math.min(lease, born + lease - now)) }
for holder, ends in pairs(livingNodes()) do
  if holder ~= node and ends > now then
    reply[#reply + 1] = holder
    reply[#reply + 1] = math.min(lease, ends - now)
  end
end
return reply
