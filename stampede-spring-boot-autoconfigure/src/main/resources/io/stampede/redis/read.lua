-- Reads entries. It writes nothing, so it works on a server that is out of memory.
--
-- KEYS   the entries
-- ARGV   variant, the size of the largest value to send
-- Reply  now; then for each entry the number of items, and the items:
--        `g:<group>`, `t:<ticket>`, `s:<version>`, or `v` followed by a value

local values, version, largest = 'v1:' .. ARGV[1], 's:' .. ARGV[1], tonumber(ARGV[2])
local reply, size = { now }, 1

for k = 1, #KEYS do
  size = size + 1
  local countAt = size
  for field, value in pairs((open(KEYS[k]))) do
    local kind = string.byte(field)
    if kind == 118 then -- 'v'
      if #value <= largest and string.find(field, values, 1, true) == 1 then
        reply[size + 1], reply[size + 2], size = 'v', value, size + 2
      end
    elseif field == version then
      reply[size + 1], size = 's:' .. versionOf(value), size + 1
    elseif #field < 2048 and (kind == 103 or (kind == 116 and (tonumber(string.match(value, '^%d+')) or 0) > now)) then
      reply[size + 1], size = field, size + 1 -- 'g', or a 't' that has not run out
    end
  end
  reply[countAt] = size - countAt
end
return reply
