-- Helpers that read the header of a stored value. This file follows common.lua.

local HEADER_BYTES = 40

-- The shape of a value that stays in the process of its node. Redis is sent only its header.
local IN_PROCESS = 'local'

-- Returns when a value's load ended, the age at which it turns stale, and the age after which it is never served.
local function lifetime(value)
  if #value < HEADER_BYTES then
    return 0, 0, 0
  end
  return struct.unpack('>ddd', value)
end

-- Returns the time after which a value is never served, or 0 if its header cannot be right.
local function endOf(value)
  local loadedAt, _, limit = lifetime(value)
  return loadedAt <= now and limit < 1e15 and loadedAt + limit or 0
end

