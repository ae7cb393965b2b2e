-- Makes entries and their groups count as used, for a server that drops the least used keys when it is full. It reads
-- each key, because TOUCH would be one more command for an ACL to allow, and PTTL does not count as a use.
--
-- KEYS   the entries; their groups
-- Reply  now

for k = 1, targets do
  redis.pcall('HGET', KEYS[k], 'n')
end
for k = targets + 1, #KEYS do
  redis.pcall('GET', KEYS[k])
end
return { now }
