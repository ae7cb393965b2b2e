-- Lists the nodes that a roster has seen lately, and changes nothing.
--
-- KEYS   the roster
-- Reply  now, then each node

local reply = { now }
for field, value in pairs(hash(roster)) do
  local seen = string.sub(field, 1, 2) == 'n:' and string.match(value, '^%d+ (%d+)$')
  if seen and math.abs(now - seen) < SEEN_FOR then
    reply[#reply + 1] = string.sub(field, 3)
  end
end
return reply
