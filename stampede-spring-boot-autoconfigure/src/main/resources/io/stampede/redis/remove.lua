-- Deletes entries and groups in one partition. Most evictions need no more, and this costs Redis far less than
-- change.lua.
--
-- KEYS   the entries and groups

for from = 1, #KEYS, MOST_ARGUMENTS do
  redis.call('DEL', unpack(KEYS, from, math.min(from + MOST_ARGUMENTS - 1, #KEYS)))
end
return announce()
