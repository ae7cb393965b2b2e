-- Runs several calls of the other scripts in one round trip, for clients that wait for each reply. CallBatch puts those
-- scripts before this file, as the functions of the list `scripts`. One call's error does not stop the others.
--
-- KEYS   the keys of one call after the other
-- ARGV   for each call: its script's place in the list or 0 for a PUBLISH, the number of its keys, the number of its
--        arguments, and those arguments
-- Reply  for each call that has run: the number of items in its reply and those items, or -1 and its error

-- The calls after this many bytes of replies are not run, so that large values do not hold Redis up. They are sent again.
local MOST_BYTES = 1000000

scripts[0] = function(_, arguments)
  return { redis.call('PUBLISH', arguments[1], arguments[2]) }
end

local reply, size, bytes, keysTaken, taken = {}, 0, 0, 0, 0
while taken < #ARGV and bytes < MOST_BYTES do
  local script, keyCount, argumentCount = scripts[ARGV[taken + 1] + 0], ARGV[taken + 2] + 0, ARGV[taken + 3] + 0
  local keys = { unpack(KEYS, keysTaken + 1, keysTaken + keyCount) }
  local ran, result = pcall(script, keys, { unpack(ARGV, taken + 4, taken + 3 + argumentCount) })
  keysTaken, taken = keysTaken + keyCount, taken + 3 + argumentCount
  if not ran or result.err then
    reply[size + 1], reply[size + 2], size = -1, type(result) == 'table' and result.err or 'ERR ' .. tostring(result), size + 2
  else
    local countAt = size + 1
    size = countAt
    for _, item in ipairs(result) do
      reply[size + 1], size, bytes = item, size + 1, bytes + (type(item) == 'string' and #item or 0)
    end
    reply[countAt] = size - countAt
  end
end
return reply
