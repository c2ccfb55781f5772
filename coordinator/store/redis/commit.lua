-- Compares, writes and publishes one commit. commit.go lays out the arguments.
local CONFLICT, DONE, UNREGISTERED = 0, 1, 2
local RECEIPT_MS, PRUNE = 30000, 64

local key_at, arg_at = 0, 0
local function key() key_at = key_at + 1; return KEYS[key_at] end
local function arg() arg_at = arg_at + 1; return ARGV[arg_at] end

local epoch_key, kinds_key, receipt_key = key(), key(), key()
local epoch, stamp, call = arg(), arg(), arg()
local expects, writes, messages = tonumber(arg()), tonumber(arg()), tonumber(arg())
local changes = writes + messages > 0

-- A copy of a call gets the same answer, whichever of the two arrives first.
local receipt = redis.call('GET', receipt_key)
if receipt == 'done' then return DONE end
if receipt == call then return CONFLICT end
local function conflict()
  if changes then redis.call('SET', receipt_key, call, 'PX', RECEIPT_MS) end
  return CONFLICT
end

local mark = redis.call('GET', epoch_key)
if not mark then return UNREGISTERED end
if epoch ~= '' then
  local history = string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')
  if epoch ~= history .. '.' .. mark then return conflict() end
end
for _ = 1, expects do
  if redis.call('GETRANGE', key(), 0, 7) ~= arg() then return conflict() end
end
if not changes then return DONE end

-- A full Redis refuses a script only at its first write, so this comes first.
redis.call('SET', receipt_key, 'done', 'PX', RECEIPT_MS)

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for _ = 1, writes do
  local record, index = key(), key()
  local kind, id, ttl, value = arg(), arg(), tonumber(arg()), arg()
  if ttl < 0 then
    redis.call('DEL', record)
    redis.call('ZREM', index, id)
  else
    -- The index scores a lasting record 0 and any other by its expiry.
    local expires = 0
    if ttl == 0 then
      redis.call('SET', record, stamp .. value)
    else
      expires = now + ttl
      redis.call('SET', record, stamp .. value, 'PXAT', expires)
      local gone = redis.call('ZRANGEBYSCORE', index, 1, now - 1000, 'LIMIT', 0, PRUNE)
      if #gone > 0 then redis.call('ZREM', index, unpack(gone)) end
    end
    if redis.call('ZADD', index, expires, id) == 1 then redis.call('SADD', kinds_key, kind) end
  end
end
for _ = 1, messages do
  redis.call('PUBLISH', arg(), arg())
end
return DONE
