-- Reads the generations of the groups that the call names. This file follows common.lua. An entry records the token of
-- each of its groups, so deleting a group's key evicts all its entries at once.
--
-- An entry may record a group that its caller does not know. A script that needs such a group changes nothing, and
-- replies with 0, and then the target's number and `g:<group>` for each. The node calls again, and names those too.

-- By `g:<group>`: the token, false if the group has no generation, or nil if the call does not name the group.
local tokens = {}
for i = 4, taken, 2 do
  tokens[ARGV[i]] = ARGV[i + 1] ~= '' and ARGV[i + 1]
end
for k = targets + 1, #KEYS do
  if string.byte(KEYS[k], #base + 1) == 103 then -- 'g'
    local token = redis.pcall('GET', KEYS[k])
    tokens[string.sub(KEYS[k], #base + 1)] = type(token) == 'string' and #token <= 64 and token
  end
end

