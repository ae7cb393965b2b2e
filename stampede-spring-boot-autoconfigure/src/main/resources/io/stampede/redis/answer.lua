-- Adds a node's answer to a survey, unless that has ended.
--
-- KEYS   the survey, as in ask.lua
-- ARGV   when the survey was asked, the node, and its answer
-- Reply  now

local key, asked, node, answer = KEYS[1], ARGV[taken + 1], ARGV[taken + 2], ARGV[taken + 3]
if redis.pcall('HGET', key, 'asked') == asked and redis.call('HSET', key, 'n:' .. node, answer) == 1 then
  redis.call('HINCRBY', key, 'count', 1)
end
return { now }
