-- Begins the script of write.lua, which lists the arguments. After most misses an entry holds nothing but its groups and
-- the load's own ticket and lease. If every entry of the call is like that, no other load, value or waiter needs any
-- care, and this file stores the values and returns. That halves the cost, since Redis would build each function of the
-- files that follow anew on every call. This file follows joining.lua and value.lua.

local variant, counter, span = take(), base .. take(), takeNumber()
local values, version, lease = 'v1:' .. variant .. ':', 's:' .. variant, 'l:' .. variant

-- Returns when a ticket was granted, given its field's value. Returns nil if the ticket is for another variant, or may
-- no longer write.
local function granted(ticket)
  local at, of = string.match(ticket or '', '^%d+ (%d+) (%x+)$')
  return of == variant and at + 0 or nil
end

local function countKeys()
  if named[counter] and redis.pcall('PFADD', counter, unpack(KEYS, 1, targets)) == 1 then
    redis.call('PEXPIRE', counter, millis(2 * span))
  end
end

local function holdsOnlyClaim(key, ticket)
  local fields, ticketField, valid = redis.pcall('HGETALL', key), 't:' .. ticket, false
  readAhead[key] = fields
  for i = 1, #fields, 2 do
    local field, value = fields[i], fields[i + 1]
    if field == ticketField then
      valid = timeOf(value) > now and granted(value)
    elseif tokens[field] ~= value and not (field == lease and string.find(value, ' ' .. ticket .. ' ', 1, true)) then
      return false
    end
  end
  return valid
end

-- An entry with no late groups has four arguments.
local simple = true
for k = 1, targets do
  local ticket, shape, value, late = unpack(ARGV, taken + 4 * k - 3, taken + 4 * k)
  simple = simple and late == '0' and shape ~= IN_PROCESS and endOf(value) > now and holdsOnlyClaim(KEYS[k], ticket)
end

if simple then
  local reply, last = { now }, 0
  for k = 1, targets do
    local key, ticket, shape, value = KEYS[k], unpack(ARGV, taken + 4 * k - 3, taken + 4 * k)
    local ends = endOf(value)
    redis.call('HDEL', key, 't:' .. ticket, lease) -- entry.lua says why this comes first
    redis.call('HSET', key, values .. shape, value, version, ticket)
    redis.call('PEXPIRE', key, millis(ends - now))
    reply[k + 1], last = 1, math.max(last, ends)
  end
  for field in pairs(tokens) do
    extendGroup(field, last)
  end
  countKeys()
  return reply
end

