-- Tends leases and tickets.
--
-- KEYS   the entries
-- ARGV   deadline; then for each entry: action, variant, ticket, duration. The actions:
--        RENEW the lease for the duration; GIVE_WAY, which ends the lease and keeps the ticket;
--        ABANDON both, and back others off for the duration; POLL, which changes nothing
-- Reply  now; then for each entry how long it may stay closed to new loads

if now > takeNumber() then
  return { -now }
end

local function tend(key)
  local action, variant, ticket, duration = take(), take(), take(), takeNumber()
  local entry = action == 'POLL' and open(key) or openToWrite(key)
  local holder, left, running = leaseOf(entry, variant)

  if action == 'RENEW' and holder == ticket then
    set(key, entry, 'l:' .. variant, digits(now + duration) .. ' ' .. ticket .. (running and ' 1' or ' 0'))
    settle(key, entry)
  elseif action == 'GIVE_WAY' or action == 'ABANDON' then
    if action == 'ABANDON' then
      if duration > 0 and entry['t:' .. ticket] then
        set(key, entry, 'b:' .. variant, digits(now + duration))
      end
      unset(key, entry, 't:' .. ticket)
    end
    if holder == ticket then
      unset(key, entry, 'l:' .. variant)
      wakeWaiters(key, entry)
    end
    settle(key, entry)
  end
  return math.max(left or 0, timeOf(entry.n) - now)
end

local reply = { now }
for k = 1, #KEYS do
  reply[k + 1] = tend(KEYS[k])
end
return reply
