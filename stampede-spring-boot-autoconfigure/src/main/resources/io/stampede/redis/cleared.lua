-- Tells whether one scope of an adopted cache must be cleared, because release c3c41bf has held the cache's values. That
-- release sent no eviction to the application's own cache, so whatever was left there may be out of date. This file
-- follows writing.lua.
--
-- The release's keys may expire within hours, and a tenant's first caller may come much later. So the first node that
-- finds them makes a list of the cleared scopes, and from then on that list is the sign.
--
-- KEYS   the list; the two keys that the release left, which are the generation of the cache's entries and its
--        automatic limit
-- ARGV   the names of those two keys, the scope, and 1 if the scope has just been cleared
-- Reply  now, and 1 if the scope must be cleared

local LIST_MILLIS = 2592000000
local list, generation, limit, field, cleared = KEYS[1], base .. take(), base .. take(), 's:' .. take(), take() == '1'

local function exists(key)
  return named[key] and redis.call('PTTL', key) ~= -2
end

local done = redis.pcall('HGET', list, field)
if type(done) == 'table' then
  redis.call('DEL', list)
  done = false
end

-- The list must outlast the release's keys, or its scopes would be cleared again.
if exists(generation) or exists(limit) then
  redis.call('HSET', list, 'held', 1)
  redis.call('PEXPIRE', list, LIST_MILLIS)
elseif not exists(list) then
  return { now, 0 }
end

if cleared then
  redis.call('HSET', list, field, 1)
end
return { now, (cleared or done) and 0 or 1 }
