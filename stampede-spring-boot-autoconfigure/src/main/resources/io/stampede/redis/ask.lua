-- Puts a question to all nodes, unless some node has just done so, and reads the answers once there are enough.
--
-- KEYS   the survey: a hash with the time when it was `asked`, the `count` of answers, and the answer `n:<node>` of each node
-- ARGV   the question, how long a survey lasts, how long to wait for answers, and how many answers are enough
-- Reply  now, the survey's age, whether the answers follow (1 or 0); then each node and its answer

local key, question, life, wait, enough = KEYS[1], take(), takeNumber(), takeNumber(), takeNumber()
local asked, count = unpack(redis.pcall('HMGET', key, 'asked', 'count'))
local age = now - timeOf(asked)
if age < 0 or age >= life then
  redis.call('DEL', key)
  redis.call('HSET', key, 'asked', digits(now))
  redis.call('PEXPIRE', key, millis(life))
  publish('events', 'Q ' .. string.sub(key, #base + 3) .. ' ' .. digits(now) .. ' ' .. question)
  age, count = 0, 0
end
if age < wait and (tonumber(count) or 0) < enough then
  return { now, age, 0 }
end

local reply = { now, age, 1 }
for field, answer in pairs(hash(key)) do
  if string.sub(field, 1, 2) == 'n:' then
    reply[#reply + 1], reply[#reply + 2] = string.sub(field, 3), answer
  end
end
return reply
