-- Opens every script. Times are microseconds of Redis's clock. Every reply begins with `now`; a script that
-- arrives after its deadline does nothing and replies with minus `now` alone.

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

-- `<prefix>:{<partition>}:`, with which all keys of this call begin.
local base = string.match(KEYS[1], '^.-}:')

local tokens = {}

-- The token of a group's present generation, or false. `field` is `g:<group>`.
local function generation(field)
  local token = tokens[field]
  if token == nil then
    token = redis.pcall('GET', base .. field)
    token = type(token) == 'string' and #token <= 64 and token
    tokens[field] = token
  end
  return token
end

-- The version in an `s:` field, cut down to what a node can quote back.
local function versionOf(value)
  return string.match(string.sub(value, 1, 32), '^[%w.]*')
end

-- A hash as a table, and whether the key holds something else.
local function hash(key)
  local flat, fields = redis.pcall('HGETALL', key), {}
  for i = 1, #flat, 2 do
    fields[flat[i]] = flat[i + 1]
  end
  return fields, flat.err ~= nil
end

-- An entry's fields, and whether it is void: not a hash, or in a group whose generation has ended or been lost.
local function open(key)
  local entry, void = hash(key)
  for field, token in pairs(entry) do
    if string.byte(field) == 103 and generation(field) ~= token then -- 103 is 'g'
      return { n = entry.n }, true
    end
  end
  return entry, void
end

