-- Opens every script. Times are microseconds of Redis's clock. Every reply begins with `now`; a script that
-- arrives after its deadline does nothing and replies with minus `now` alone.

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

-- `<prefix>:{<partition>}:`, with which all keys of this call begin.
local base = string.sub(KEYS[1], 1, string.find(KEYS[1], '}', 1, true) + 1)

