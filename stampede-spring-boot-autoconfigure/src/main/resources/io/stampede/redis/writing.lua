-- Helpers for every script that writes. This file follows common.lua.

local named = {}
for k = 1, #KEYS do
  named[KEYS[k]] = true
end

-- Returns the next argument. Scripts read ARGV strictly from left to right.
local function take()
  taken = taken + 1
  return ARGV[taken]
end

local function takeNumber()
  taken = taken + 1
  return tonumber(ARGV[taken])
end

-- Writes a time as text. Lua's own conversion keeps only 14 digits, and a time has 16.
local function digits(time)
  return string.format('%.0f', time)
end

-- Returns the time at the start of a field's value, or 0 if the field is missing or damaged.
local function timeOf(value)
  local time = value and tonumber(string.match(value, '^%d+')) or 0
  return time < now + 1e15 and time or 0
end

-- '%d' is quicker than `digits`, but on some platforms it takes only 32 bits.
local function millis(micros)
  local whole = math.ceil(micros / 1000) + 1
  return whole < 2e9 and string.format('%d', whole) or digits(whole)
end

-- By key: the reply of an HGETALL that the script has made already, until `hash` takes it.
local readAhead = {}

-- Returns a hash as a table, and true if the key holds some other type.
local function hash(key)
  local flat, fields = readAhead[key] or redis.pcall('HGETALL', key), {}
  readAhead[key] = nil
  for i = 1, #flat, 2 do
    fields[flat[i]] = flat[i + 1]
  end
  return fields, flat.err ~= nil
end

-- Makes a bookkeeping key outlast this node's entries, because a full Redis may drop the keys that expire soonest. It
-- never shortens the expiry, since another node's entries may last longer. `more` is a further time in milliseconds.
local function keep(key, more)
  local wanted = ARGV[2] + (more or 0)
  if redis.call('PTTL', key) < wanted - 60000 then
    redis.call('PEXPIRE', key, digits(wanted))
  end
end

-- Ignores errors, because an ACL may forbid the channel. Nodes are correct without messages, only slower.
local function publish(channel, message)
  redis.pcall('PUBLISH', string.sub(base, 1, string.find(base, '{', 1, true) - 1) .. channel, message)
end

