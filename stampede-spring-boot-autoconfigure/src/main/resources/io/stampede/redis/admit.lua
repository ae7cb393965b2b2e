-- Answers claims. A claim that succeeds gets a ticket, which is the right to store the result of one load, and the
-- lease if the cache has leases. A claim that is not ready still waits for a permit: it only reserves the key, by
-- taking the lease without a ticket. While the lease is waived, a claim neither takes it nor waits for it.
--
-- KEYS   the entries; their groups, the stamps and the roster
-- ARGV   deadline, variant, lease duration (0 for none), ticket duration, min-interval, for how long an eviction
--        counts as recent; then for each entry:
--        ticket, version seen, need, ready (1 or 0), ticket to take over from (-1 for any), since and buckets, groups
-- Reply  now; then for each entry a verdict, a duration, an epoch and a number. The verdicts:
--        G granted, R refreshed meanwhile, O outdated, B backed off, H held by a load, Q held by a reservation,
--        U granted, but the node must check the stamps before it uses the ticket
--        If a ticket is granted and one of its buckets has seen a recent eviction, the duration is that eviction's age.
--        The roster's epoch and its number of evictions then follow. Otherwise the epoch is empty.

local ANY_LEASE = '-1'
local MOST_TICKETS = 128
local LONGEST_PAUSE = 60000000

if now > takeNumber() then
  return { -now }
end
local variant, lease, ticketLife, minInterval = take(), takeNumber(), takeNumber(), takeNumber()
local recent, roster = takeNumber(), nil

-- Returns whether a wait is still running, and is short enough for a node to have set it. A longer wait means that the
-- field is damaged or that Redis's clock has gone back, and obeying it could block the key for good.
local function isPlausible(left, longest)
  return left > 0 and left <= 2 * longest + 5000000
end

local function makeRoomForTicket(entry)
  local count, oldest = 0, nil
  for field, value in pairs(entry) do
    if startsWith(field, 't:') then
      count = count + 1
      oldest = (not oldest or timeOf(value) < timeOf(entry[oldest])) and field or oldest
    end
  end
  if count >= MOST_TICKETS then
    unset(entry, oldest)
  end
end

local function admit(key)
  local ticket, seen, need, ready, replaces = take(), take(), take(), take() == '1', take()
  local outdated, unchecked, evictedAt = takeOutdated()
  local groups = takeGroups()
  local entry = openToWrite(key)

  local version = entry['s:' .. variant]
  if version and string.sub(version, 1, 32) ~= seen then
    return 'R', 0
  elseif outdated then
    return 'O', 0
  elseif need ~= 'COLD' and isPlausible(timeOf(entry['b:' .. variant]) - now, LONGEST_PAUSE) then
    return 'B', timeOf(entry['b:' .. variant]) - now
  end

  -- A claim that has its permit takes over a mere reservation. The node that made the reservation may be queueing for
  -- that very permit, and the two would otherwise wait for each other.
  local holder, left, running = leaseOf(entry, variant)
  local needsLease = lease > 0 and (holder == ticket or not isLeaseWaived(entry, variant))
  local held = needsLease and holder and isPlausible(left, lease)
  if held and holder ~= ticket and holder ~= replaces and replaces ~= ANY_LEASE and (running or not ready) then
    if need ~= 'REFRESH' then
      redis.call('HSET', key, 'w', '1')
    end
    return running and 'H' or 'Q', left
  elseif isPlausible(timeOf(entry.n) - now, minInterval) then
    return 'H', timeOf(entry.n) - now
  end

  entry = joinGroups(key, entry, groups, ticket)
  if needsLease then
    set(entry, 'l:' .. variant, digits(now + lease) .. ' ' .. ticket .. (ready and ' 1' or ' 0'))
  end
  if ready then
    makeRoomForTicket(entry)
    set(entry, 't:' .. ticket, digits(now + ticketLife) .. ' ' .. digits(now) .. ' ' .. variant)
    if minInterval > 0 then
      set(entry, 'n', digits(now + minInterval))
    end
  end
  save(key, entry)
  if ready and evictedAt <= now and now - evictedAt < recent and named[base .. 'nodes'] then
    roster = roster or redis.pcall('HMGET', base .. 'nodes', 'epoch', 'seq')
    return 'G', now - evictedAt, roster[1], timeOf(roster[2])
  end
  return unchecked and 'U' or 'G', 0
end

local reply = { now }
for k = 1, targets do
  local verdict, duration, epoch, evictions = admit(KEYS[k])
  reply[4 * k - 2], reply[4 * k - 1], reply[4 * k], reply[4 * k + 1] = verdict, duration, epoch or '', evictions or 0
end
return reply
