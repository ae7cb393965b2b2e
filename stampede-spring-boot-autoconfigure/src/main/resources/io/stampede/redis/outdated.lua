-- Checks a transaction's claim against the stamps, where admit.lua could not because the slot is moving.
--
-- KEYS   the stamps
-- ARGV   since and buckets
-- Reply  now, 1 if the claim is outdated or else 0

return { now, takeOutdated() and 1 or 0 }
