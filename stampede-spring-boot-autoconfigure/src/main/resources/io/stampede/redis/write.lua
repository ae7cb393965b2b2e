-- Stores values whose tickets are still good, and ends their leases. It needs no deadline: if an eviction or a later
-- load came first, the ticket is void, and otherwise a late write does no harm.
--
-- KEYS   the entries; the roster, their groups, and the key count
-- ARGV   variant, the name of the key count to add the keys to ('' for none), that count's span of time;
--        then for each entry: ticket, shape, value
--        For a value that stays in the process, the shape is `local` and the value is only its header.
-- Reply  now; then for each entry 0 if it was refused, or 1 if it was accepted

local MOST_SHAPES = 3
local JOINABLE_AFTER_WRITE = 1000000

local variant, counter, span = take(), base .. take(), takeNumber()
local values, version, lease, pause = 'v1:' .. variant .. ':', 's:' .. variant, 'l:' .. variant, 'b:' .. variant

-- Returns when a ticket was granted, given its field's value. Returns nil if the ticket is for another variant, or may
-- no longer write.
local function granted(ticket)
  local at, of = string.match(ticket or '', '^%d+ (%d+) (%x+)$')
  return of == variant and tonumber(at) or nil
end

local function store(entry, ticket, began, field, value)
  local shapes, oldest = 0, nil
  for other, content in pairs(entry) do
    local kind = string.byte(other)
    if kind == TICKET and startsWith(other, 't:') and (granted(content) or math.huge) <= began then
      -- This older ticket may no longer write. Its field stays, because no eviction has come: callers on its node may
      -- still join its load, and need not start another.
      set(entry, other, digits(timeOf(content)))
    elseif kind == VALUE and other ~= field and startsWith(other, values) then
      shapes = shapes + 1
      oldest = (not oldest or lifetime(content) < lifetime(entry[oldest])) and other or oldest
    end
  end
  if shapes >= MOST_SHAPES then
    unset(entry, oldest)
  end
  set(entry, field, value)
  set(entry, version, ticket)
end

local function write(key)
  local ticket, shape, value = take(), take(), take()
  local entry = openToWrite(key)
  local field = 't:' .. ticket
  local began = timeOf(entry[field]) > now and granted(entry[field])

  unset(entry, field)
  if leaseOf(entry, variant) == ticket then
    unset(entry, lease)
  end
  if began and shape == IN_PROCESS then
    -- Older tickets stay good, because each node needs the result of its own load. This one stays joinable for a
    -- moment: a caller who looks before the node has taken in this reply finds no value, and would load again.
    waiveLeaseFor(entry, variant, value)
    set(entry, field, digits(now + JOINABLE_AFTER_WRITE))
  elseif began then
    store(entry, ticket, began, values .. shape, value)
  end
  if began then
    unset(entry, pause)
  end
  wakeWaiters(key, entry)
  save(key, entry)
  return began and 1 or 0
end

local reply = { now }
for k = 1, targets do
  reply[k + 1] = write(KEYS[k])
end
if named[counter] and redis.pcall('PFADD', counter, unpack(KEYS, 1, targets)) == 1 then
  redis.call('PEXPIRE', counter, millis(2 * span))
end
return reply
