-- Reads entries. Every hit without a near copy waits for this script, so it is written for speed. It makes one pass over
-- the fields, and unless there is an entry to claim it returns before the files that follow. Redis would build each of
-- their functions anew on every call.
--
-- KEYS   the entries; the roster, their groups, and for a claim the stamps
-- ARGV   the deadline for claims (0 for none), `v1:<variant>`, `s:<variant>`, the size of the largest value to send,
--        whether to send the position (1 or 0); then with a deadline the arguments of claim.lua
-- Reply  now; then for each entry the number of items, and the items:
--        `g:<group>`, `t:<ticket>`, 1 followed by a value, 2 followed by the version, or 3 followed by the position,
--        which is `<epoch> <number of evictions>`. There is none while the slot is moving. An entry that claim.lua
--        may claim has a 4, followed by that file's answer. 5 is followed by the field `d:<variant>`.

local values, version, largest = ARGV[taken + 2], ARGV[taken + 3], ARGV[taken + 4] + 0
local reply, size, unnamed, absent = { now, 0, 0, 0, 0, 0, 0 }, 1, nil, nil
local hasRoster = KEYS[targets + 1] == base .. 'nodes'

local function readPosition()
  local roster = redis.pcall('HMGET', KEYS[targets + 1], 'epoch', 'seq')
  return roster[1] and roster[2] and #roster[1] + #roster[2] < 100 and roster[1] .. ' ' .. roster[2]
end

local position = ARGV[taken + 5] == '1' and hasRoster and readPosition()

for k = 1, targets do
  local fields, countAt = redis.pcall('HGETALL', KEYS[k]), size + 1
  size = countAt
  for i = 1, #fields, 2 do
    local field, value = fields[i], fields[i + 1]
    if field == version then
      reply[size + 1], reply[size + 2], size = 2, #value > 32 and string.sub(value, 1, 32) or value, size + 2
    else
      local kind = string.byte(field)
      if kind == 118 then -- 'v'
        if #value <= largest and string.find(field, values, 1, true) == 1 then
          reply[size + 1], reply[size + 2], size = 1, value, size + 2
        end
      elseif kind == 103 then -- 'g'
        if tokens[field] == nil then
          unnamed = unnamed or { 0 }
          unnamed[#unnamed + 1], unnamed[#unnamed + 2] = k, field
        elseif tokens[field] ~= value then -- the group was evicted, so send none of the entry
          size = countAt
          break
        elseif #field < 2048 then
          reply[size + 1], size = field, size + 1
        end
      elseif kind == 100 and field == 'd' .. string.sub(version, 2) then -- 'd'
        reply[size + 1], reply[size + 2], size = 5, value, size + 2
      elseif kind == 116 and #field < 32 and (tonumber(string.match(value, '^%d+')) or 0) > now then -- 't'
        reply[size + 1], size = field, size + 1
      end
    end
  end
  if #fields == 0 and not fields.err and hasRoster and now <= ARGV[taken + 1] + 0 then
    absent = absent or {} -- the number of each such target, and the place of its answer
    absent[#absent + 1], absent[#absent + 2] = k, size + 2
    reply[size + 1], reply[size + 2], reply[size + 3], reply[size + 4], size = 4, '', -1, '', size + 4
  end
  if position then
    reply[size + 1], reply[size + 2], size = 3, position, size + 2
  end
  reply[countAt] = size - countAt
end
reply[size + 1] = nil -- Redis sends nothing past the first nil
if unnamed or not absent then
  return unnamed or reply
end
taken = taken + 5

