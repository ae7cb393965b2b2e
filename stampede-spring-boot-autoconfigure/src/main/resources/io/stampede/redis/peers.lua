-- Lists the nodes that a roster knows, for a survey, and changes nothing.
--
-- KEYS   the roster
-- ARGV   for how long a node that has fallen silent is still listed
-- Reply  now, the roster's age; then for each node its name, how long it has been silent, and whether it has a record
--        (1 or 0). Only the nodes of the first release have none.

local listedFor, fields, seen = takeNumber(), hash(roster), {}
for field, value in pairs(fields) do
  local kind, node = string.match(field, '^([nw]):(%x+)$')
  if kind then
    seen[node] = math.max(seen[node] or 0, kind == 'n' and settledAt(value) or timeOf(value))
  end
end

local reply = { now, fields.born and now - timeOf(fields.born) or 0 }
for node, time in pairs(seen) do
  if now - time < listedFor then
    reply[#reply + 1], reply[#reply + 2], reply[#reply + 3] = node, math.max(0, now - time), fields['w:' .. node] and 1 or 0
  end
end
return reply
