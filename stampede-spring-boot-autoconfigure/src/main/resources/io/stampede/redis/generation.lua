-- Reads one group's token, for a script that cannot name the group because the slot is moving. That script cannot extend
-- the group's expiry either, so this one makes the key outlast any entry.
--
-- KEYS   the group
-- ARGV   a fresh token to begin a generation with if there is none, or '' to begin none
-- Reply  now, the token or ''

local fresh, token = take(), redis.pcall('GET', KEYS[1])
if type(token) ~= 'string' or #token > 64 then
  token = fresh
  if fresh ~= '' then
    redis.call('SET', KEYS[1], fresh, 'PX', 1000)
  end
end
keep(KEYS[1])
return { now, token }
