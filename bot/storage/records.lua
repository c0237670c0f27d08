-- Operations on records, and on the per-user indexes that list them.
-- An index is a sorted set of record keys, scored in save order. It does not depend on any clock.

local PRUNE_SAMPLE_SIZE = 4

local key, operations = KEYS[1], {}

function operations.load()
  return redis.call(redis.call('TYPE', key).ok == 'hash' and 'HGETALL' or 'GET', key)
end

-- Does nothing if the hash expired after it was loaded, which would leave a partial record.
function operations.update_field(name, value)
  if redis.call('EXISTS', key) == 1 then redis.call('HSET', key, name, value) end
end

-- `ttl_seconds` is the record's, or 0 if it has no expiry. An index outlives all its records.
function operations.add_to_index(record_key, ttl_seconds, is_most_recent)
  for _, sampled_key in ipairs(redis.call('ZRANDMEMBER', key, PRUNE_SAMPLE_SIZE) or {}) do
    if redis.call('EXISTS', sampled_key) == 0 then redis.call('ZREM', key, sampled_key) end
  end
  if is_most_recent == '1' or not redis.call('ZSCORE', key, record_key) then
    local max_score = redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')[2] or 0
    redis.call('ZADD', key, max_score + 1, record_key)
  end
  if ttl_seconds == '0' then
    redis.call('PERSIST', key)
  elseif redis.call('TTL', key) < tonumber(ttl_seconds) then
    redis.call('EXPIRE', key, ttl_seconds)
  end
end

function operations.list_index(prefix)
  local record_keys = {}
  for _, record_key in ipairs(redis.call('ZREVRANGE', key, 0, -1)) do
    if record_key:sub(1, #prefix) == prefix and redis.call('EXISTS', record_key) == 1 then
      table.insert(record_keys, record_key)
    end
  end
  return record_keys
end

return operations[ARGV[1]](unpack(ARGV, 2))
