-- Lists the nodes that a roster knows, for a survey, and changes nothing.
--
-- KEYS   the roster
-- ARGV   for how long a node that has fallen silent is still listed
-- Reply  now, the roster's age; then for each node its name, and how long it has been silent

local listedFor, fields, seen = takeNumber(), hash(roster), {}
for field, value in pairs(fields) do
  local kind, node = string.match(field, '^([nwg]):(%x+)$')
  if kind then
    seen[node] = math.max(seen[node] or 0, kind == 'n' and inSyncAt(value) or timeOf(value))
  end
end

local reply = { now, fields.born and now - timeOf(fields.born) or 0 }
for node, time in pairs(seen) do
  if now - time < listedFor then
    reply[#reply + 1], reply[#reply + 2] = node, math.max(0, now - time)
  end
end
return reply
