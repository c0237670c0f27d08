-- The job store: tracks each open job from submission to its single result.
-- Each owner has a FIFO queue of jobs, and only its head is ever on an RQ queue.
-- Every operation is atomic and idempotent, so it can be retried when a reply is lost.

local KEY_TTL_SECONDS = 7 * 24 * 3600
local REGISTRY_TTL_SECONDS = 24 * 3600
local OPEN_JOBS_KEY, WORKERS_KEY = 'c2t:jobs', 'c2t:workers'
-- The set of RQ's intermediate queues, which list the jobs dequeued from each queue.
local INTERMEDIATE_QUEUES_KEY = 'c2t:taken-lists'

local function get_job_key(id) return 'c2t:job:' .. id end
local function get_owner_queue_key(owner) return 'c2t:line:' .. owner end
local function get_chat_key(chat) return 'c2t:chat-jobs:' .. chat end
local function get_worker_key(name) return 'c2t:worker:' .. name end

-- Uses the Redis server's clock, so that clock skew between hosts has no effect.
local function get_time()
  local time = redis.call('TIME')
  return time[1] + time[2] / 1e6
end

local function write_with_ttl(command, key, ...)
  local reply = redis.call(command, key, ...)
  redis.call('EXPIRE', key, KEY_TTL_SECONDS)
  return reply
end

local function get_open_job(id)
  local fields, job = redis.call('HGETALL', get_job_key(id)), {id = id}
  for i = 1, #fields, 2 do job[fields[i]] = fields[i + 1] end
  job.rq_key = job.job
  return #fields > 0 and job or nil
end

-- RQ's registries are maintained only for `rq info` and dashboards. This script never reads them.
local function get_registry_key(job, name)
  return (job.queue:gsub('^rq:queue:', 'rq:' .. name .. ':'))
end

local function get_execution_id(job) return job.id .. ':current' end

local function add_to_registry(registry_name, job)
  local key = get_registry_key(job, registry_name)
  redis.call('ZREMRANGEBYSCORE', key, 0, get_time())
  write_with_ttl('ZADD', key, get_time() + REGISTRY_TTL_SECONDS, job.id)
end

local function is_waiting(job)
  return redis.call('LINDEX', get_owner_queue_key(job.owner), 0) ~= job.id
    or redis.call('LPOS', job.queue, job.id)
end

local function remove_from_queues(job)
  redis.call('LREM', job.queue, 0, job.id)
  redis.call('LREM', job.taken, 0, job.id)
  redis.call('ZREM', get_registry_key(job, 'wip'), get_execution_id(job))
end

local function enqueue_next_job(owner_queue)
  for _, id in ipairs(redis.call('LRANGE', owner_queue, 0, -1)) do
    local job = get_open_job(id)
    if job then return write_with_ttl('RPUSH', job.queue, id) end
    redis.call('LPOP', owner_queue)
  end
end

local function get_dequeued_job_ids()
  local ids = {}
  for _, queue_key in ipairs(redis.call('SMEMBERS', INTERMEDIATE_QUEUES_KEY)) do
    for _, id in ipairs(redis.call('LRANGE', queue_key, 0, -1)) do table.insert(ids, id) end
  end
  return ids
end

local function move_to_queue_front(job)
  remove_from_queues(job)
  redis.call('HDEL', get_job_key(job.id), 'held', 'lease')
  write_with_ttl('HSET', job.rq_key, 'status', 'queued')
  write_with_ttl('LPUSH', job.queue, job.id)
end

local op = {}

function op.submit_job(id, owner, chat, ...)
  if get_open_job(id) then return end
  write_with_ttl('HSET', get_job_key(id), 'v', 1, 'owner', owner, 'chat', chat, 'deaths', 0, ...)
  write_with_ttl('ZADD', OPEN_JOBS_KEY, get_time(), id)
  write_with_ttl('SADD', INTERMEDIATE_QUEUES_KEY, get_open_job(id).taken)
  write_with_ttl('SADD', get_chat_key(chat), id)
  local owner_queue = get_owner_queue_key(owner)
  if write_with_ttl('RPUSH', owner_queue, id) == 1 then enqueue_next_job(owner_queue) end
end

function op.finish_job(id, result, registry_name)
  redis.call('ZREM', OPEN_JOBS_KEY, id)
  local job = get_open_job(id)
  if not job then return 0 end
  write_with_ttl('XADD', job.inbox, '*', 'v', 1, 'kind', 'outcome', 'job', id,
    'address', job.address, 'body', result)
  add_to_registry(registry_name, job)
  remove_from_queues(job)
  redis.call('DEL', get_job_key(id), job.rq_key)
  redis.call('SREM', get_chat_key(job.chat), id)
  local owner_queue = get_owner_queue_key(job.owner)
  local was_first = redis.call('LINDEX', owner_queue, 0) == id
  redis.call('LREM', owner_queue, 0, id)
  if was_first then enqueue_next_job(owner_queue) end
  return 1
end

function op.stop_job(id, stopped_result)
  local job = get_open_job(id)
  if not job then return end
  if is_waiting(job) then return op.finish_job(id, stopped_result, 'finished') end
  redis.call('HSET', get_job_key(id), 'stop', 1)
end

function op.discard_jobs(owner, stopped_result)
  local ids = redis.call('LRANGE', get_owner_queue_key(owner), 0, -1)
  for i = #ids, 1, -1 do op.finish_job(ids[i], stopped_result, 'finished') end
end

function op.renew_leases(lease_seconds, ...)
  for _, id in ipairs({...}) do
    local job = get_open_job(id)
    if job then
      redis.call('HSET', get_job_key(id), 'held', get_time(), 'lease', get_time() + lease_seconds)
      redis.call('EXPIRE', job.taken, KEY_TTL_SECONDS)
    end
  end
end

function op.claim_job(id, lease_seconds, worker)
  local job = get_open_job(id)
  if not job then return nil end
  op.renew_leases(lease_seconds, id)
  redis.call('HSET', job.rq_key, 'status', 'started', 'worker_name', worker)
  -- The score is +inf because `rq info` would fail an expired entry as abandoned.
  write_with_ttl('ZADD', get_registry_key(job, 'wip'), '+inf', get_execution_id(job))
  return {job.deaths, job.inbox, job.address}
end

function op.set_crash_count(id, crash_count)
  if get_open_job(id) then redis.call('HSET', get_job_key(id), 'deaths', crash_count) end
end

function op.requeue_job(id, crash_count)
  local job = get_open_job(id)
  if not job or is_waiting(job) then return end
  op.set_crash_count(id, crash_count)
  move_to_queue_front(job)
end

function op.is_job_active(id)
  local job = get_open_job(id)
  return (job and not job.stop) and 1 or 0
end

function op.requeue_expired_jobs(lease_seconds, job_ttl, stopped_result, expired_result)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', OPEN_JOBS_KEY, 0, get_time() - job_ttl)) do
    op.finish_job(id, expired_result, 'failed')
  end
  local requeued = {}
  for _, queue_key in ipairs(redis.call('SMEMBERS', INTERMEDIATE_QUEUES_KEY)) do
    for _, id in ipairs(redis.call('LRANGE', queue_key, 0, -1)) do
      local job = get_open_job(id)
      if not job then
        redis.call('LREM', queue_key, 0, id)
      elseif not job.lease then
        -- Dequeued but not claimed: the worker may have crashed in between.
        op.renew_leases(lease_seconds, id)
      elseif tonumber(job.lease) < get_time() and job.stop then
        op.finish_job(id, stopped_result, 'finished')
      elseif tonumber(job.lease) < get_time() then
        move_to_queue_front(job)
        table.insert(requeued, id)
      end
    end
  end
  return requeued
end

function op.is_requeue_imminent(heartbeat_timeout, lookahead)
  for _, id in ipairs(get_dequeued_job_ids()) do
    local renewed_at, expires_at = unpack(redis.call('HMGET', get_job_key(id), 'held', 'lease'))
    if renewed_at and renewed_at + heartbeat_timeout < get_time()
      and expires_at - lookahead < get_time() then
      return 1
    end
  end
  return 0
end

function op.register_worker(name, worker_info, ttl_milliseconds, renewal_fraction)
  local key = get_worker_key(name)
  if redis.call('GET', key) ~= worker_info then
    redis.call('SET', key, worker_info, 'PX', ttl_milliseconds)
  elseif redis.call('PTTL', key) < ttl_milliseconds * renewal_fraction then
    redis.call('PEXPIRE', key, ttl_milliseconds)
  end
  if redis.call('SADD', WORKERS_KEY, name) == 1
    or redis.call('TTL', WORKERS_KEY) < KEY_TTL_SECONDS * renewal_fraction then
    redis.call('EXPIRE', WORKERS_KEY, KEY_TTL_SECONDS)
  end
end

function op.unregister_worker(name)
  redis.call('DEL', get_worker_key(name))
  redis.call('SREM', WORKERS_KEY, name)
end

function op.get_queue_stats(queue, owner, chat, id)
  local workers = {}
  for _, name in ipairs(redis.call('SMEMBERS', WORKERS_KEY)) do
    local worker_info = redis.call('GET', get_worker_key(name))
    if worker_info then table.insert(workers, worker_info) else op.unregister_worker(name) end
  end
  local owner_queue = get_owner_queue_key(owner)
  local job = get_open_job(id)
  return {
    workers,
    #get_dequeued_job_ids(),
    redis.call('ZCARD', OPEN_JOBS_KEY),
    redis.call('LPOS', queue, id) or redis.call('LLEN', queue),
    redis.call('LPOS', owner_queue, id) or redis.call('LLEN', owner_queue),
    redis.call('SCARD', get_chat_key(chat)),
    not job and 0 or is_waiting(job) and 1 or 2,  -- closed, waiting, running
  }
end

function op.list_chat_jobs(chat)
  local jobs = {}
  for _, id in ipairs(redis.call('SMEMBERS', get_chat_key(chat))) do
    local job = get_open_job(id)
    if job then table.insert(jobs, {id, job.owner}) end
  end
  return jobs
end

return op[ARGV[1]](unpack(ARGV, 2))
