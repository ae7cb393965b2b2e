-- Every script begins with this file. Times are microseconds of Redis's clock, and every reply begins with `now`. A
-- script that refuses to run because its deadline has passed replies with minus `now` alone.

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

-- All keys of one call begin with `<prefix>:{<partition>}:`. Scripts build the names of further keys from it.
local base = string.sub(KEYS[1], 1, string.find(KEYS[1], '}', 1, true) + 1)

