-- Tells whether an adopted cache must be cleared once, because release c3c41bf has held its values. That release sent no
-- eviction to the application's own cache, so whatever was left there may be out of date.
--
-- KEYS   the mark that the cache has been cleared; the two keys that the release left, which are the generation of the
--        cache's entries and its automatic limit
-- ARGV   the names of those two keys, and 1 to set the mark
-- Reply  now, and 1 if the cache must be cleared

-- The mark must outlast the release's keys, so each node that asks renews it.
local MARK_MILLIS = 2592000000
local mark, generation, limit, sets = KEYS[1], base .. take(), base .. take(), take() == '1'

local function exists(key)
  return named[key] and redis.call('PTTL', key) ~= -2
end

if sets or redis.call('PTTL', mark) ~= -2 then
  redis.call('SET', mark, '1', 'PX', MARK_MILLIS)
  return { now, 0 }
end
return { now, (exists(generation) or exists(limit)) and 1 or 0 }
