-- Reads or deletes the data of all bots. Other applications' keys are excluded, as are
-- liveness keys (worker registrations and leader leases).

local function is_data_key(key)
  return not (key == 'c2t:workers' or key == 'c2t:restored'
    or key:find('^c2t:worker:') or key:find('^c2t:%d+:leader$'))
end

local function scan_data_keys(prefixes)
  local keys = {}
  for _, prefix in ipairs(prefixes) do
    local cursor = '0'
    repeat
      local page = redis.call('SCAN', cursor, 'MATCH', prefix .. '*', 'COUNT', 1000)
      cursor = page[1]
      for _, key in ipairs(page[2]) do keys[key] = is_data_key(key) or nil end
    until cursor == '0'
  end
  for _, id in ipairs(redis.call('ZRANGE', 'c2t:jobs', 0, -1)) do keys['rq:job:' .. id] = true end
  return keys
end

-- Each reader returns rows. A row is the argument list of one command that restores the data.
local function build_rows(items, step, build_row)
  local result = {}
  for i = 1, #items, step do table.insert(result, build_row(items, i)) end
  return result
end

local function build_single_row(items, i) return {items[i]} end
local function build_hash_row(items, i) return {items[i], items[i + 1]} end
local function build_zset_row(items, i) return {items[i + 1], items[i]} end
local function build_stream_row(items, i) return {items[i][1], unpack(items[i][2])} end

local read = {}
function read.string(key) return {{redis.call('GET', key)}} end
function read.list(key) return build_rows(redis.call('LRANGE', key, 0, -1), 1, build_single_row) end
function read.set(key) return build_rows(redis.call('SMEMBERS', key), 1, build_single_row) end
function read.hash(key) return build_rows(redis.call('HGETALL', key), 2, build_hash_row) end
function read.stream(key)
  return build_rows(redis.call('XRANGE', key, '-', '+'), 1, build_stream_row)
end
function read.zset(key)
  return build_rows(redis.call('ZRANGE', key, 0, -1, 'WITHSCORES'), 2, build_zset_row)
end

local operations = {}

-- Returns {type, expiry time, rows} for the first of the keys, up to about `max_bytes`.
-- A missing or excluded key has no rows.
function operations.read(max_bytes, ...)
  local time, values, byte_count = redis.call('TIME'), {}, 0
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  for _, key in ipairs({...}) do
    local key_type, ttl = redis.call('TYPE', key).ok, redis.call('PTTL', key)
    local rows = read[key_type] and is_data_key(key) and read[key_type](key) or {}
    table.insert(values, {key_type, ttl >= 0 and now + ttl or false, rows})
    for _, row in ipairs(rows) do
      for _, item in ipairs(row) do byte_count = byte_count + #item end
    end
    if byte_count >= tonumber(max_bytes) then break end
  end
  return values
end

function operations.delete(...)
  for key in pairs(scan_data_keys({...})) do redis.call('DEL', key) end
end

return operations[ARGV[1]](unpack(ARGV, 2))
