-- Claims the entries that read.lua has found absent, so that their loads need no call of admit.lua. An absent entry has
-- no value, lease or pause that could stand in the way. This file follows read.lua and joining.lua.
--
-- ARGV   variant, lease duration (0 for none), ticket duration, for how long an eviction counts as recent; then for each
--        entry: a ticket ('' to claim nothing), the entry's bucket, and a line of `<bucket> <group>` for each group
-- Reply  read.lua has left three items after each 4: the ticket that was granted or '', the age of a recent eviction in
--        one of the entry's buckets or -1, and with such an age the position

local variant, lease, ticketLife, recent = take(), takeNumber(), takeNumber(), takeNumber()
local ticketValue = digits(now + ticketLife) .. ' ' .. digits(now) .. ' ' .. variant
local leaseEnd, life = lease > 0 and digits(now + lease), math.max(lease, ticketLife)
local expiry, stamps = millis(life), base .. 'stamps'

-- Most entries of a call have the same groups, so the arguments of their commands are made once. The places of those
-- that differ from one entry to the next come first.
local prepared = {}

local function prepare(groups, seed)
  local fields = leaseEnd and { '', ticketValue, 'l:' .. variant, '' } or { '', ticketValue }
  local buckets = { '' }
  for bucket, group in string.gmatch(groups, '(%d+) ([^\n]+)') do
    local field = 'g:' .. group
    fields[#fields + 1], fields[#fields + 2], buckets[#buckets + 1] = field, tokenOf(field, seed), bucket
    extendGroup(field, now + life)
  end
  prepared[groups] = { fields = fields, buckets = buckets }
  return prepared[groups]
end

-- Returns the time of the latest eviction in the entry's buckets, or 0.
local function claim(key, ticket, bucket, groups)
  local arguments = prepared[groups] or prepare(groups, ticket)
  arguments.fields[1], arguments.buckets[1] = 't:' .. ticket, bucket
  if leaseEnd then
    arguments.fields[4] = leaseEnd .. ' ' .. ticket .. ' 1'
  end
  redis.call('HSET', key, unpack(arguments.fields))
  redis.call('PEXPIRE', key, expiry)
  local times, latest = redis.pcall('HMGET', stamps, unpack(arguments.buckets)), 0
  for i = 1, #times do
    latest = times[i] and math.max(latest, timeOf(times[i])) or latest
  end
  return latest
end

-- A call may name an entry twice, and only one of the two may get its lease.
local granted = {}
for i = 1, #absent, 2 do
  local key, first, place = KEYS[absent[i]], taken + 3 * absent[i] - 2, absent[i + 1]
  if not granted[key] and ARGV[first] ~= '' then
    -- A server that refuses to write must still answer the read.
    local claimed, evictedAt = pcall(claim, key, ARGV[first], ARGV[first + 1], ARGV[first + 2])
    granted[key] = claimed and ARGV[first]
    if claimed and evictedAt <= now and now - evictedAt < recent then
      position = position or readPosition()
      reply[place + 1], reply[place + 2] = now - evictedAt, position or ''
    end
  end
  reply[place] = granted[key] or ''
end
return reply
