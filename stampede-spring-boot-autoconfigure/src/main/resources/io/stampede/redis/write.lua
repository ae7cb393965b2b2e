-- Stores values whose tickets are still good. It needs no deadline: a late write finds its ticket void, or is harmless.
--
-- KEYS   the entries
-- ARGV   variant, the census to count the keys in ('' for none), its span; then for each entry: ticket, shape, value
-- Reply  now; then for each entry 1 if it was stored, else 0

local MOST_SHAPES = 3

local variant, census, span = take(), take(), takeNumber()
local values = 'v1:' .. variant .. ':'

-- When a ticket of our variant was granted.
local function granted(ticket)
  local at, of = string.match(ticket or '', '^%d+ (%d+) (%x+)$')
  return of == variant and tonumber(at) or nil
end

local function write(key)
  local ticket, field, value = take(), values .. take(), take()
  local entry = openToWrite(key)
  local began = timeOf(entry['t:' .. ticket]) > now and granted(entry['t:' .. ticket])

  unset(key, entry, 't:' .. ticket)
  if leaseOf(entry, variant) == ticket then
    unset(key, entry, 'l:' .. variant)
  end
  if began then
    local shapes, oldest = 0, nil
    for other, content in pairs(entry) do
      if startsWith(other, 't:') and (granted(content) or math.huge) <= began then
        -- It can no longer write. It stays, since no eviction has come, so that its node joins it and loads no more.
        set(key, entry, other, digits(timeOf(content)))
      elseif startsWith(other, values) and other ~= field then
        shapes = shapes + 1
        oldest = (not oldest or lifetime(content) < lifetime(entry[oldest])) and other or oldest
      end
    end
    if shapes >= MOST_SHAPES then
      unset(key, entry, oldest)
    end
    unset(key, entry, 'b:' .. variant)
    set(key, entry, field, value)
    set(key, entry, 's:' .. variant, ticket)
  end
  wakeWaiters(key, entry)
  settle(key, entry)
  return began and 1 or 0
end

local reply = { now }
local counter = base .. 'k:' .. census .. ':' .. digits(math.floor(now / span))
for k = 1, #KEYS do
  reply[k + 1] = write(KEYS[k])
  if census ~= '' then
    redis.pcall('PFADD', counter, KEYS[k])
  end
end
if census ~= '' then
  redis.call('PEXPIRE', counter, millis(2 * span))
end
return reply
