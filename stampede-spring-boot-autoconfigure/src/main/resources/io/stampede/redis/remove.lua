-- Deletes entries and groups in one partition. Most evictions need no more, and this costs Redis far less than
-- change.lua.
--
-- KEYS   the entries and groups; the roster and the stamps

for from = 1, targets, MOST_ARGUMENTS do
  redis.call('DEL', unpack(KEYS, from, math.min(from + MOST_ARGUMENTS - 1, targets)))
end
return announce()
