-- Helpers for the scripts that put entries in groups. This file follows groups.lua and writing.lua.

-- A group's key gets this much longer than it needs, so that the next entries need not extend it again.
local SPARE_GROUP_LIFE = 60000000

-- By `g:<group>`: when the group's key expires, if this call has asked.
local groupEnds = {}

-- Returns a group's token, and begins a generation if it has none. A new token must differ from all earlier ones, or it
-- would revive evicted entries. One ticket may be claimed twice, so the token holds the time as well as the seed.
local function tokenOf(field, seed)
  if not tokens[field] then
    local token = seed .. '.' .. digits(now)
    redis.call('SET', base .. field, token, 'PX', 1000)
    tokens[field], groupEnds[field] = token, nil
  end
  return tokens[field]
end

-- Makes a group's key last until the time `last` at least.
local function extendGroup(field, last)
  if (groupEnds[field] or 0) < last and named[base .. field] then
    groupEnds[field] = now + redis.call('PTTL', base .. field) * 1000
    if groupEnds[field] < last then
      groupEnds[field] = last + SPARE_GROUP_LIFE
      redis.call('PEXPIRE', base .. field, millis(groupEnds[field] - now))
    end
  end
end

