-- Applies changes of any kind in one partition.
--
-- KEYS   the entries and groups
-- ARGV   each key's action: DROP a group, EVICT or EXPIRE an entry, or PUT, followed by since and buckets, groups,
--        variant, shape, value. Past the deadline a PUT only evicts.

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

-- Last, or a transaction's own stamps would count against its puts.
return announce()
