-- Follows common.lua in every script that writes.

local prefix = string.sub(base, 1, string.find(base, '{', 1, true) - 1)
local taken = 0

-- The next argument.
local function take()
  taken = taken + 1
  return ARGV[taken]
end

local function takeNumber()
  return tonumber(take())
end

-- A time as text. Lua's own conversion keeps only 14 digits.
local function digits(time)
  return string.format('%.0f', time)
end

-- The time with which a field's value begins, or 0 if it has none that makes sense.
local function timeOf(value)
  local time = value and tonumber(string.match(value, '^%d+')) or 0
  return time < now + 1e15 and time or 0
end

local function millis(micros)
  return digits(math.ceil(micros / 1000) + 1)
end

-- A hash as a table, and whether the key holds something else.
local function hash(key)
  local flat, fields = redis.pcall('HGETALL', key), {}
  for i = 1, #flat, 2 do
    fields[flat[i]] = flat[i + 1]
  end
  return fields, flat.err ~= nil
end

-- Messages are only hints, and an ACL may forbid them.
local function publish(channel, message)
  redis.pcall('PUBLISH', prefix .. channel, message)
end

