-- Renews, ends or polls leases.
--
-- KEYS   the entries; their groups
-- ARGV   deadline; then for each entry: action, variant, ticket, duration. The actions:
--        RENEW    extends the lease by the duration
--        RELEASE  ends the lease, and keeps the ticket
--        ABANDON  ends both; nodes that have a value to serve then do not load for the duration
--        WAIVE    ends both after a load whose result is not stored; nodes then need no lease for the duration
--        POLL     changes nothing
-- Reply  now; then for each entry how long it may stay closed to new loads

if now > takeNumber() then
  return { -now }
end

local function apply(key)
  local action, variant, ticket, duration = take(), take(), take(), takeNumber()
  local entry = action == 'POLL' and open(key) or openToWrite(key)
  local holder, left, running = leaseOf(entry, variant)

  if action == 'RENEW' and holder == ticket then
    set(entry, 'l:' .. variant, digits(now + duration) .. ' ' .. ticket .. (running and ' 1' or ' 0'))
    save(key, entry)
  elseif action == 'RELEASE' or action == 'ABANDON' or action == 'WAIVE' then
    local granted = entry['t:' .. ticket]
    if action == 'ABANDON' and duration > 0 and granted then
      -- The load has failed, so the nodes go back to trying the upstream one at a time.
      set(entry, 'b:' .. variant, digits(now + duration))
      unset(entry, 'l:' .. variant .. ':waived')
    elseif action == 'WAIVE' and duration > 0 and string.find(granted or '', ' ') then -- the ticket could still write
      waiveLease(entry, variant, now + duration)
    end
    if action ~= 'RELEASE' then
      unset(entry, 't:' .. ticket)
    end
    if holder == ticket then
      unset(entry, 'l:' .. variant)
      wakeWaiters(key, entry)
    end
    save(key, entry)
  end
  return math.max(left or 0, timeOf(entry.n) - now)
end

local reply = { now }
for k = 1, targets do
  reply[k + 1] = apply(KEYS[k])
end
return reply
