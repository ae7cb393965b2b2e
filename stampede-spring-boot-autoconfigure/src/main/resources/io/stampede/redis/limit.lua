-- Shares one automatic limit, for heartbeat.lua. This file follows writing.lua. Redis only merges what the nodes send,
-- and each node works out the limit from the result.
--
-- ARGV   the limit's name, the node's demand, its running loads, the table of its newest loads, and its whole table
-- Reply  the fleet's table, the demand of the nodes whose names sort before this one's, the demand of those after it,
--        and the loads that all of those are running. The numbers are -1 if the call does not name the limit's key.

local LIMIT_MILLIS = 604800000
local REPORT_LIFE = 3000000
local FIGURES, MOST_LEVELS = 5, 30

-- Returns the numbers of a table of load times, or none if it is missing or damaged.
local function figuresOf(text)
  local figures = {}
  for word in string.gmatch(text or '', '%S+') do
    local figure = tonumber(word)
    if not (figure and figure >= 0 and figure < 1e12) or #figures == FIGURES * MOST_LEVELS then
      return {}
    end
    figures[#figures + 1] = figure
  end
  return #figures % FIGURES == 0 and figures or {}
end

-- The last figure of each level of the newer table says how much weight the older figures keep. This is LoadTimes.then.
local function merged(older, newer)
  local words = {}
  for i = 1, math.max(#older, #newer) do
    local keeps = newer[math.ceil(i / FIGURES) * FIGURES] or 1
    local figure = i % FIGURES == 0 and 0 or (older[i] or 0) * keeps + (newer[i] or 0)
    words[i] = figure < 1e-9 and '0' or string.format('%.8g', figure)
  end
  return table.concat(words, ' ')
end

local function shareLimit(node, reply)
  local key, demand, running, newest, known = base .. 'a:' .. take(), takeNumber(), takeNumber(), take(), take()
  if not named[key] then
    reply[#reply + 1], reply[#reply + 2], reply[#reply + 3], reply[#reply + 4] = '', -1, -1, -1
    return
  end
  local fields, wrongType = hash(key)
  if wrongType then
    redis.call('DEL', key)
  end

  local older = figuresOf(fields.times)
  local times = #older == 0 and known or merged(older, figuresOf(newest))
  if times ~= '' and times ~= fields.times then
    redis.call('HSET', key, 'times', times)
  end

  local own, before, after, elsewhere = 'n:' .. node, 0, 0, 0
  for field, value in pairs(fields) do
    if field ~= own and string.sub(field, 1, 2) == 'n:' then
      local left, wanted, loads = timeOf(value) - now, string.match(value, '^%d+ (%d+) (%d+)$')
      if not wanted or #value > 32 or #wanted > 7 or left <= 0 or left > REPORT_LIFE then
        redis.call('HDEL', key, field)
      elseif field < own then
        before, elsewhere = before + wanted, elsewhere + loads
      else
        after, elsewhere = after + wanted, elsewhere + loads
      end
    end
  end
  if demand > 0 then
    redis.call('HSET', key, own, digits(now + REPORT_LIFE) .. ' ' .. demand .. ' ' .. running)
  elseif fields[own] then
    redis.call('HDEL', key, own)
  end
  keep(key, LIMIT_MILLIS)

  for _, answer in ipairs({ times, before, after, elsewhere }) do
    reply[#reply + 1] = answer
  end
end

