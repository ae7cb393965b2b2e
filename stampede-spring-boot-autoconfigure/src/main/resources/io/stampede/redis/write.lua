-- Stores values whose tickets are still good, and ends their leases. It needs no deadline: if an eviction or a later
-- load came first, the ticket is void, and otherwise a late write does no harm.
--
-- KEYS   the entries
-- ARGV   variant, the name of the key count to add the keys to ('' for none), that count's span of time;
--        then for each entry: ticket, shape, value
-- Reply  now; then for each entry 1 if it was stored, else 0

local MOST_SHAPES = 3

local variant, keyCount, span = take(), take(), takeNumber()
local values = 'v1:' .. variant .. ':'

-- Returns when a ticket was granted, given its field's value. Returns nil if the ticket is for another variant, or may
-- no longer write.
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
        -- This older ticket may no longer write. Its field stays, because no eviction has come: callers on its node may
        -- still join its load, and need not start another.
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
  updateExpiry(key, entry)
  return began and 1 or 0
end

local reply = { now }
local counter = base .. 'k:' .. keyCount .. ':' .. digits(math.floor(now / span))
for k = 1, #KEYS do
  reply[k + 1] = write(KEYS[k])
  if keyCount ~= '' then
    redis.pcall('PFADD', counter, KEYS[k])
  end
end
if keyCount ~= '' then
  redis.call('PEXPIRE', counter, millis(2 * span))
end
return reply
