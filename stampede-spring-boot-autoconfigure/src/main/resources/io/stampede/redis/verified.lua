-- Refuses to use entries on a server that may have lost evictions, as a replica that has just become the primary may
-- have. roster.lua explains the field `verified`. The node sends the call again until its time is up. This file follows
-- common.lua, and the roster is the first key after the targets. While the slot is moving it is not named, or checked.

if KEYS[targets + 1] == base .. 'nodes' and (tonumber(redis.pcall('HGET', KEYS[targets + 1], 'verified')) or 0) < now then
  return { -now }
end

