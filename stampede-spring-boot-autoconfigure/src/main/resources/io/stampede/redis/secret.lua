-- Reads the secret behind the fingerprints of keys. If it is missing or damaged, the node's own takes its place, so
-- fingerprints usually outlast a loss of Redis's data.
--
-- KEYS   the secret
-- ARGV   the node's own secret
-- Reply  now, the secret

local SECRET_MILLIS = 604800000
local key, own = KEYS[1], take()
local secret = redis.pcall('GET', key)
if type(secret) ~= 'string' or #secret ~= #own then
  secret = own
  redis.call('SET', key, own, 'PX', SECRET_MILLIS)
end
keep(key, SECRET_MILLIS)
return { now, secret }
