-- Shares one automatic limit, for heartbeat.lua. This file follows writing.lua. The nodes decide on the limit. Redis only
-- keeps the decision with the highest number, and adds up what the nodes report.
--
-- ARGV   the limit's name, the node's decision, its demand, and its four figures of votes on that decision
-- Reply  the fleet's decision, the demand of the nodes whose names sort before this one's, the demand of those after it,
--        and the sums of their votes. The first demand is -1 if the call does not name the limit's key.

local LIMIT_MILLIS = 604800000
local REPORT_LIFE = 3000000
local STEPS = { HOLD = true, RAISE = true, UNDO = true, CUT = true }

-- A missing or damaged decision loses to every other. Whatever LimitDecision cannot parse is damaged.
local function numberOf(decision)
  local number, step, limit, previous, confirmed, rest =
    string.match(decision or '', '^(%d+) (%u+) ([1-9]%d*) ([1-9]%d*) (%d+) (%d+)$')
  local fits = number and #number <= 15 and math.max(#limit, #previous) <= 6 and math.max(#confirmed, #rest) <= 9
  return fits and STEPS[step] and tonumber(number) or -1
end

local function shareLimit(node, reply)
  local key, own, demand = base .. 'l:' .. take(), take(), takeNumber()
  local votes = table.concat({ take(), take(), take(), take() }, ' ')
  local decision, sums = '', { -1, 0, 0, 0, 0, 0 }
  if named[key] then
    local fields, wrongType = hash(key)
    if wrongType then
      redis.call('DEL', key)
    end
    decision, sums[1] = fields.decision, 0
    if numberOf(own) > numberOf(decision) then
      decision = own
      redis.call('HSET', key, 'decision', own)
    end

    local ownField = 'n:' .. node
    for field, value in pairs(fields) do
      if field ~= ownField and string.sub(field, 1, 2) == 'n:' then
        local left, report = timeOf(value) - now, { string.match(value, '^%d+ (%d+) (%d+) (%d+) (%d+) (%d+) (.+)$') }
        if not report[1] or #report[1] > 7 or left <= 0 or left > REPORT_LIFE then
          redis.call('HDEL', key, field)
        else
          local side = field < ownField and 1 or 2
          sums[side] = sums[side] + report[1]
          for i = 2, report[6] == decision and 5 or 0 do
            sums[i + 1] = sums[i + 1] + math.min(tonumber(report[i]), 1e6)
          end
        end
      end
    end
    if demand > 0 then
      redis.call('HSET', key, ownField, table.concat({ digits(now + REPORT_LIFE), demand, votes, own }, ' '))
    elseif fields[ownField] then
      redis.call('HDEL', key, ownField)
    end
    keep(key, LIMIT_MILLIS)
  end

  reply[#reply + 1] = decision
  for _, sum in ipairs(sums) do
    reply[#reply + 1] = sum
  end
end
