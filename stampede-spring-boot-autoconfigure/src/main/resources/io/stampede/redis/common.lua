-- Every script begins with this file. Times are microseconds of Redis's clock, and every reply begins with `now`. A
-- script that refuses to run, as when its deadline has passed, replies with minus `now` alone.
--
-- A script touches no key that is not in KEYS. Its targets, which are the keys that it works on, come first. The keys
-- that it needs beside them follow. While a cluster moves the slot, a call has only one key, and the script does what it
-- can without the others.
--
-- ARGV   the number of targets, how many milliseconds bookkeeping keys must last, the number of groups whose tokens the
--        node has read for the script, and `g:<group>` and the token for each; then the arguments that the script lists

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local targets, taken = ARGV[1] + 0, 3 + 2 * ARGV[3]

-- All keys of one call begin with `<prefix>:{<partition>}:`.
local base = string.sub(KEYS[1], 1, string.find(KEYS[1], '}', 1, true) + 1)

