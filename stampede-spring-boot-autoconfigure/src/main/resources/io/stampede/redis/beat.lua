-- A node's heartbeat in one partition. It fails on a server that cannot be written to.
--
-- KEYS   the roster
-- ARGV   node, a fresh token, near-copy lease (0 for none, -1 to leave), whether this is the first partition (1 or 0);
--        then a name and a span for each census to read
-- Reply  now, epoch, the number of evictions, the number of nodes (first partition only); then each census's count

local node, token, lease, first = take(), take(), takeNumber(), take() == '1'

-- Redis refuses a write for lack of memory only if it is the script's first.
redis.call('SET', base .. 'probe', '1', 'PX', 1000)
local epoch, _, evictions = openRoster(token, unpack(redis.pcall('HMGET', roster, 'epoch', 'born', 'seq')))
openStamps()

-- Only a node that leaves has stopped trusting a lease that it was given before.
local field, nodes = 'n:' .. node, 0
local before = redis.call('HGET', roster, field)
if lease < 0 then
  redis.call('HDEL', roster, field)
else
  local earlier = math.min(timeOf(before), now + SEEN_FOR) -- further off only if Redis's clock has gone back
  redis.call('HSET', roster, field, digits(math.max(earlier, now + lease)) .. ' ' .. digits(now))
  redis.call('PEXPIRE', roster, ROSTER_MILLIS)
end
if first or not before then
  for _ in pairs(livingNodes(hash(roster))) do
    nodes = nodes + 1
  end
end
if first then
  publish('node:' .. node, 'P')
end

local reply = { now, epoch, evictions, nodes }
while ARGV[taken + 1] do
  local counter, period = base .. 'k:' .. take() .. ':', math.floor(now / takeNumber())
  local count = redis.pcall('PFCOUNT', counter .. digits(period), counter .. digits(period - 1))
  reply[#reply + 1] = type(count) == 'number' and count or 0
end
return reply
