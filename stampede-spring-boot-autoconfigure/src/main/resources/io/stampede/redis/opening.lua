-- Reads all target entries before the script changes any, and asks for the groups that the call should have named.
-- This file follows entry.lua.

local unnamed = { 0 }
for k = 1, targets do
  local entry, void = open(KEYS[k])
  opened[KEYS[k]] = not void and entry
  for field in pairs(entry) do
    if tokens[field] == nil and string.byte(field) == GROUP then
      unnamed[#unnamed + 1], unnamed[#unnamed + 2] = k, field
    end
  end
end
if #unnamed > 1 then
  return unnamed
end

