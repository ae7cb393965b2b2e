-- Stores values whose tickets are still good, and ends their leases. It needs no deadline: if an eviction or a later
-- load came first, the ticket is void, and otherwise a late write does no harm. fill.lua begins this script.
--
-- KEYS   the entries; the roster, their groups, and the key count
-- ARGV   variant, the name of the key count to add the keys to ('' for none), that count's span of time;
--        then for each entry: ticket, shape, value, and 0 unless it has late groups. If it has: the number of all its
--        groups, each group and the token that its load has got, and the field `d:<variant>` or ''.
--        For a value that stays in the process, the shape is `local` and the value is only its header.
-- Reply  now; then for each entry 0 if it was refused, or 1 if it was accepted

local MOST_SHAPES = 3
local JOINABLE_AFTER_WRITE = 1000000

local pause, elsewhere = 'b:' .. variant, 'd:' .. variant

local function store(entry, ticket, began, field, value, digest)
  local shapes, oldest = 0, nil
  for other, content in pairs(entry) do
    local kind = string.byte(other)
    if kind == TICKET and startsWith(other, 't:') and (granted(content) or math.huge) <= began then
      -- This older ticket may no longer write. Its field stays, because no eviction has come: callers on its node may
      -- still join its load, and need not start another.
      set(entry, other, digits(timeOf(content)))
    elseif kind == VALUE and other ~= field and startsWith(other, values) then
      if digest or entry[elsewhere] then -- a variant has one digest, which can vouch for only one value
        unset(entry, other)
      else
        shapes = shapes + 1
        oldest = (not oldest or lifetime(content) < lifetime(entry[oldest])) and other or oldest
      end
    end
  end
  if shapes >= MOST_SHAPES then
    unset(entry, oldest)
  end
  set(entry, field, value)
  set(entry, version, ticket)
  if digest then
    set(entry, elsewhere, digest)
  else
    unset(entry, elsewhere)
  end
end

-- Returns the tokens by `g:<group>`, the digest if there is one, and whether one of the groups has been evicted since.
local function takeLateGroups(count)
  local groups, evicted = {}, false
  for _ = 1, count do
    local field, token = 'g:' .. take(), take()
    groups[field], evicted = token, evicted or tokens[field] ~= token
  end
  local digest = take()
  return groups, digest ~= '' and digest, evicted
end

-- An entry leaves the groups of its earlier values too, unless another value or ticket may need them.
local function joinLateGroups(entry, groups, valueField)
  local alone = true
  for field in pairs(entry) do
    local kind = string.byte(field)
    alone = alone and kind ~= TICKET and (kind ~= VALUE or field == valueField)
  end
  for field in pairs(entry) do
    if alone and string.byte(field) == GROUP and not groups[field] then
      unset(entry, field)
    end
  end
  for field, token in pairs(groups) do
    if not entry[field] then
      set(entry, field, token)
    end
  end
end

local function write(key)
  local ticket, shape, value, late = take(), take(), take(), take()
  local groups, digest, evicted
  if late ~= '0' then
    groups, digest, evicted = takeLateGroups(tonumber(late))
  end
  local entry = openToWrite(key)
  local field = 't:' .. ticket
  local began = not evicted and timeOf(entry[field]) > now and granted(entry[field])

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
    store(entry, ticket, began, values .. shape, value, digest)
    if groups then
      joinLateGroups(entry, groups, values .. shape)
    end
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
countKeys()
return reply
