-- Reads the tokens of some groups, for a load that is to join them or for an entry in another partition that has.
--
-- KEYS   the groups; the roster
-- ARGV   a fresh token to begin the missing generations with, or '' to change nothing; how many milliseconds they must last
-- Reply  now; then for each group its token or '', the roster's epoch and its number of evictions. While the slot is
--        moving, the epoch is '' and no generation is begun.

local fresh, life = take(), takeNumber()
local roster = named[base .. 'nodes'] and redis.pcall('HMGET', base .. 'nodes', 'epoch', 'seq') or {}
local reply = { now }
for k = 1, targets do
  local token = redis.pcall('GET', KEYS[k])
  token = type(token) == 'string' and #token <= 64 and token
  if fresh ~= '' and roster[1] then
    if not token then
      token = fresh
      redis.call('SET', KEYS[k], token, 'PX', digits(life))
    elseif redis.call('PTTL', KEYS[k]) < life then
      redis.call('PEXPIRE', KEYS[k], digits(life))
    end
  end
  reply[3 * k - 1], reply[3 * k], reply[3 * k + 1] = token or '', roster[1] or '', timeOf(roster[2])
end
return reply
