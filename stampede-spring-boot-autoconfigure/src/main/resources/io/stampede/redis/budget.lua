-- One node's turn at the ledger of an upstream's budget. The node reports how many loads it runs and when its waiting
-- callers arrived, and is told how many permits it may hand out. It reports totals and not changes, so its next turn
-- repairs a lost reply, and all the permits of a dead node are freed when its report expires.
--
-- KEYS   the ledger, where `n:<node>` holds `<end of lease> <turn> <running> <arrival>...`; the quota's sorted set
-- ARGV   deadline, upstream, node, turn, the epoch last seen, a fresh token, quiet time, lease, concurrency,
--        quota (0 for none), window, running, the most permits wanted, arrivals (spaced), spare requests,
--        the first permit's id; then an id and a time for each earlier permit that Redis may not know
-- Reply  now, epoch, permits granted, concurrency left, quota left, the permits that the node may keep handing
--        to its own callers, how long the first caller on another node has waited

if now > takeNumber() then
  return { -now }
end
-- Nodes may have leases of different lengths, so times get this much slack. A time beyond it means that the field is
-- damaged or that Redis's clock has gone back.
local SLACK = 60000000
local ledger, grants = KEYS[1], KEYS[2]
local upstream, node, turn, known, token, quiet, lease = take(), take(), takeNumber(), take(), take(), takeNumber(), takeNumber()
local concurrency, quota, window, running, most = takeNumber(), takeNumber(), takeNumber(), takeNumber(), takeNumber()
local arrivals, spares, firstId = take(), takeNumber(), takeNumber()
if quota > 0 and not grants then
  return redis.error_reply('TRYAGAIN A budget with a rate needs two keys, and their slot is moving')
end

local function numbers(text)
  local list = {}
  for number in string.gmatch(text or '', '%d+') do
    list[#list + 1] = tonumber(number)
  end
  return list
end

-- Redis gives a score as text, and Dragonfly as a number. A table is the error for a key of another type.
local function hasMember(key, member)
  local score = redis.pcall('ZSCORE', key, member)
  return score and type(score) ~= 'table'
end

-- If Redis has lost either key, the ledger begins anew, knowing nothing of the loads that are running. When a node that
-- knew the old epoch comes, a quiet time begins: no permit is granted until all nodes have had time to report.
local fields = hash(ledger)
local damaged = not string.find(fields.epoch or '', '^%x+$') or timeOf(fields.born) > now
if damaged or (quota > 0 and not hasMember(grants, 'epoch')) then
  fields = { epoch = token, born = digits(now) }
  redis.call('DEL', unpack(KEYS))
  redis.call('HSET', ledger, 'epoch', fields.epoch, 'born', fields.born)
  if grants then
    redis.call('ZADD', grants, '+inf', 'epoch')
  end
end
if known ~= '' and known ~= fields.epoch then
  fields.quiet = digits(timeOf(fields.born) + quiet)
  redis.call('HSET', ledger, 'quiet', fields.quiet)
end
-- Ignore a turn that a later turn of the same node has overtaken.
if (numbers(fields['n:' .. node])[2] or 0) > turn then
  return { now, fields.epoch, 0, 0, 0, 0, 0 }
end

-- Add up the other nodes' reports. `next` is the node whose caller has waited longest.
local free, waiting, next = concurrency - running, {}, nil
for field, value in pairs(fields) do
  local other = string.match(field, '^n:(.+)')
  if other and other ~= node then
    local report = numbers(value)
    if #report < 3 or report[1] <= now or report[1] > now + 2 * lease + SLACK then
      redis.call('HDEL', ledger, field)
    else
      free = free - report[3]
      for i = 4, #report do
        waiting[#waiting + 1] = report[i]
      end
      if report[4] and (not next or report[4] < next.arrival) then
        next = { node = other, arrival = report[4] }
      end
    end
  end
end
table.sort(waiting)

local quotaLeft = 0
if quota > 0 then
  while ARGV[taken + 1] do
    local id, time = take(), take()
    redis.call('ZADD', grants, 'NX', time, node .. ':' .. id)
  end
  redis.call('ZREMRANGEBYSCORE', grants, '-inf', digits(now - window))
  quotaLeft = quota - (redis.call('ZCARD', grants) - 1)
end

-- Returns how many more loads the whole fleet may start now.
local function availablePermits()
  local quietFor = timeOf(fields.quiet) - now
  if quietFor > 0 and quietFor < 2 * quiet + SLACK then
    return 0
  elseif quota > 0 then
    return math.min(free, quotaLeft)
  end
  return free
end
local room = availablePermits()

-- A caller gets a permit only if that leaves one for every caller on other nodes who came earlier. Requests for spare
-- permits, which refreshes make, are served only from what no waiting caller needs.
local granted, ahead, unserved = 0, 0, {}
for _, arrival in ipairs(numbers(arrivals)) do
  while waiting[ahead + 1] and waiting[ahead + 1] < arrival do
    ahead = ahead + 1
  end
  if #unserved == 0 and granted < math.min(most, room - ahead) then
    granted = granted + 1
  else
    unserved[#unserved + 1] = digits(arrival)
  end
end
if #unserved == 0 then
  granted = granted + math.max(0, math.min(spares, most - granted, room - granted - #waiting))
end

for i = 0, quota > 0 and granted - 1 or -1 do
  redis.call('ZADD', grants, digits(now), node .. ':' .. digits(firstId + i))
end
local report = { digits(now + lease), digits(turn), running + granted, table.concat(unserved, ' ') }
redis.call('HSET', ledger, 'n:' .. node, table.concat(report, ' '))
for _, key in ipairs(KEYS) do
  keep(key, window / 1000)
end
if next and room > granted and most > 0 then
  publish('node:' .. next.node, 'U ' .. upstream)
end
local kept, waited = math.max(0, running + math.min(granted, free)), next and math.max(0, now - next.arrival) or 0
return { now, fields.epoch, granted, math.max(0, free - granted), math.max(0, quotaLeft - granted), kept, waited }
