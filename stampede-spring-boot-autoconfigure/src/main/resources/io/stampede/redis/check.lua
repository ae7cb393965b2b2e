-- Tries every command that the other scripts need, so that start-up can name those that the server refuses. It stands
-- alone, because common.lua needs TIME. PUBLISH is not tried, since nodes work without messages.
--
-- KEYS   a key of its own, which it deletes again
-- Reply  the name and the error of each command that failed

local key, reply = KEYS[1], {}

local function try(command, ...)
  local result = redis.pcall(command, ...)
  if type(result) == 'table' and result.err then
    reply[#reply + 1], reply[#reply + 2] = command, result.err
  end
end

local function discard()
  try('PEXPIRE', key, 1000)
  try('DEL', key)
end

try('TIME')
try('SET', key, 1, 'PX', 1000)
try('GET', key)
try('PTTL', key)
discard()
try('HSET', key, 'a', 1)
try('HSETNX', key, 'a', 1)
try('HINCRBY', key, 'a', 1)
try('HGET', key, 'a')
try('HMGET', key, 'a')
try('HGETALL', key)
try('HDEL', key, 'a')
discard()
try('ZADD', key, 1, 'a')
try('ZCARD', key)
try('ZSCORE', key, 'a')
try('ZREMRANGEBYSCORE', key, 0, 1)
discard()
try('PFADD', key, 'a')
try('PFCOUNT', key)
discard()

-- A node needs EVAL only once Redis has lost its scripts. A script cannot try that, but from Redis 7 on it can ask.
local known, allowed = pcall(function()
  return redis.acl_check_cmd('EVAL', 'return', '1', key)
end)
if known and not allowed then
  reply[#reply + 1], reply[#reply + 2] = 'EVAL', 'NOPERM'
end
return reply
