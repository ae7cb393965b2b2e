-- Deletes one entry or group and announces nothing. It is one step of an eviction while the slot is moving.
--
-- KEYS   the entry or group

redis.call('DEL', KEYS[1])
return { now }
