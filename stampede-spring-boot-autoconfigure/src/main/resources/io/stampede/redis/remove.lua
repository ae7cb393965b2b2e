-- Deletes entries and groups in one partition: all that most evictions need, at a fraction of what change.lua costs.
--
-- KEYS   the entries and groups

for from = 1, #KEYS, MOST_ARGUMENTS do
  redis.call('DEL', unpack(KEYS, from, math.min(from + MOST_ARGUMENTS - 1, #KEYS)))
end
return announce()
