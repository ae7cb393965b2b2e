-- Applies changes of any kind in one partition.
--
-- KEYS   the entries and groups; the roster, the stamps, and the groups of the entries that are put
-- ARGV   each key's action: DROP a group, EVICT or EXPIRE an entry, or PUT, followed by since and buckets, groups,
--        variant, shape, value. Past the deadline a PUT only evicts, because its sender has stopped waiting, and the
--        value could undo a later eviction. For a value that stays in the process, the shape is `local`, and the value
--        is only its header. The last keys are key groups, which have no action and are dropped.

local function evict(key)
  local nextLoad = redis.pcall('HGET', key, 'n')
  return wipe(key, type(nextLoad) == 'string' and nextLoad or nil)
end

local function expire(key)
  local entry = openToWrite(key)
  for field, value in pairs(entry) do
    if startsWith(field, 'v1:') and #value >= HEADER_BYTES then
      local loadedAt, life, limit = lifetime(value)
      local lost = math.max(0, life - (now - loadedAt))
      set(entry, field, struct.pack('>ddd', loadedAt, life - lost, limit) .. string.sub(value, 25))
    elseif string.find(field, '^[vtlb]') then -- this includes the marker that vouches for c3c41bf's in-process values
      unset(entry, field)
    end
  end
  save(key, entry)
end

local function put(key, version)
  local outdated, groups, variant, shape, value = takeOutdated(), takeGroups(), take(), take(), take()
  local entry = evict(key)
  if not (late or outdated) then
    entry = joinGroups(key, entry, groups, version)
    if shape == IN_PROCESS then
      waiveLeaseFor(entry, variant, value)
    else
      set(entry, 'v1:' .. variant .. ':' .. shape, value)
      set(entry, 's:' .. variant, version)
    end
    save(key, entry)
  end
end

for k = 1, targets do
  local key, action = KEYS[k], take() or 'DROP'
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

-- Announce last, because that stamps the buckets. A transaction's own stamps would make its puts seem outdated.
return announce()
