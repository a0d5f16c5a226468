-- The part of Lua's library that scripts get. Whatever could vary between runs is replaced, and
-- whatever could work for long inside C, where no instruction is counted, pays first.
--
-- The API's own globals are the unchanged library. A script can alter the string metatable, so the
-- API writes string.match(text, ...) and never text:match(...).
local host = require "host"

local BYTES_PER_STEP = 16

local globals = { _VERSION = _VERSION }
globals._G = globals
for _, name in ipairs {
  "assert", "error", "getmetatable", "ipairs", "pcall", "rawequal", "rawget", "rawlen", "rawset",
  "select", "type",
} do
  globals[name] = _G[name]
end

-- Functions that are keys are ordered by their identities, so these are given out in a fixed order.
local function copy_of(library)
  local copy = {}
  for _, name in ipairs(host.keys(library)) do
    host.identity(library[name])
    copy[name] = library[name]
  end
  return copy
end

copy_of { (ipairs {}), utf8.codes "", (utf8.codes("", true)) }
copy_of(getmetatable "")
copy_of(globals)
for _, name in ipairs { "coroutine", "math", "string", "table", "utf8" } do
  globals[name] = copy_of(_G[name])
end
getmetatable("").__index = globals.string
globals.string.dump = nil

local function check_type(value, wanted, position, name)
  if type(value) ~= wanted then
    host.raise(string.format("bad argument #%d to '%s' (%s expected, got %s)", position, name,
      wanted, type(value)))
  end
end

local function metafield(value, name)
  local metatable = host.metatable(value)
  return metatable and rawget(metatable, name)
end

local function charge_text(text)
  if type(text) == "string" then
    host.charge(#text // BYTES_PER_STEP)
  end
end

-- Addresses

local function address_of(value)
  local identity = host.identity(value)
  return identity == 0 and "(null)" or string.format("0x%08x", identity)
end

local function to_string(value)
  if host.identity(value) == 0 or metafield(value, "__tostring") ~= nil then
    return tostring(value)
  end
  local name = metafield(value, "__name")
  return (type(name) == "string" and name or type(value)) .. ": " .. address_of(value)
end
globals.tostring = to_string

function globals.string.format(format, ...)
  local arguments, position = table.pack(...), 0
  if type(format) == "string" then
    charge_text(format)
    format = string.gsub(format, "(%%[-+ #%d.]*)(.?)", function(flags, conversion)
      position = position + (conversion == "%" and 0 or 1)
      if conversion == "s" then
        arguments[position] = to_string(arguments[position])
        charge_text(arguments[position])
      elseif conversion == "p" then
        arguments[position] = address_of(arguments[position])
        return flags .. "s"
      end
    end)
  end
  return string.format(format, table.unpack(arguments, 1, arguments.n))
end

function globals.print(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = to_string(words[i])
  end
  local text = table.concat(words, "\t")
  host.charge(100 + 4 * #text)
  host.print((string.gsub(text, "\0", "\\0")))
end

-- The order of keys

local key_lists = setmetatable({}, { __mode = "k" })

local function position_after(keys, key)
  local low, high = 1, #keys + 1
  while low < high do
    local middle = (low + high) // 2
    if host.precedes(key, keys[middle]) then
      high = middle
    else
      low = middle + 1
    end
  end
  return low
end

-- As in plain Lua, a key that is added during a traversal may be missed.
function globals.next(container, key)
  check_type(container, "table", 1, "next")
  local list = key_lists[container]
  local position = 1
  if key == nil then
    list = { keys = host.keys(container) }
  elseif list and rawequal(list.keys[list.last], key) then
    position = list.last + 1
  else
    list = { keys = host.keys(container) }
    position = position_after(list.keys, key)
  end
  local keys = list.keys
  for i = position, #keys do
    local value = rawget(container, keys[i])
    if value ~= nil then
      list.last, key_lists[container] = i, list
      return keys[i], value
    end
  end
  key_lists[container] = nil
  return nil
end

local ordered_next = globals.next

function globals.pairs(container)
  if metafield(container, "__pairs") ~= nil then
    return pairs(container)
  end
  check_type(container, "table", 1, "pairs")
  return ordered_next, container, nil
end

-- The collector

function globals.setmetatable(container, metatable)
  if type(metatable) == "table" then
    if rawget(metatable, "__gc") ~= nil then
      host.raise("a scenario cannot have finalisers (__gc): they would run at no fixed moment")
    end
    host.note_metatable(metatable)
  end
  return setmetatable(container, metatable)
end

function globals.collectgarbage(option)
  return option == "count" and 0.0 or 0
end

-- Errors. The budget is enforced from a hook, and Lua turns hooks off until an error that one
-- raised is caught. So no code of a script may run between such an error and a pcall.

function globals.xpcall(body, handler, ...)
  check_type(handler, "function", 2, "xpcall")
  local results = table.pack(pcall(body, ...))
  if results[1] then
    return table.unpack(results, 1, results.n)
  end
  return false, (select(2, pcall(handler, results[2])))
end

local function pass_on(succeeded, ...)
  if not succeeded then
    error((...), 0)
  end
  return ...
end

for _, name in ipairs { "create", "wrap" } do
  globals.coroutine[name] = function(body)
    check_type(body, "function", 1, name)
    return coroutine[name](function(...)
      return pass_on(pcall(body, ...))
    end)
  end
end

function globals.load(chunk, name, _, ...)
  check_type(chunk, "string", 1, "load")
  host.charge(#chunk)
  return load(chunk, name, "t", select("#", ...) == 0 and globals or (...))
end

-- Strings

local function paying_for_text(original)
  return function(text, ...)
    charge_text(text)
    return original(text, ...)
  end
end

local function paying_for_results(original)
  local function pay(...)
    host.charge(select("#", ...))
    return ...
  end
  return function(...)
    return pay(original(...))
  end
end

globals.tonumber = paying_for_text(tonumber)
globals.utf8.len = paying_for_text(utf8.len)
globals.utf8.offset = paying_for_text(utf8.offset)
globals.utf8.codepoint = paying_for_results(utf8.codepoint)
globals.string.byte = paying_for_results(string.byte)
globals.string.pack = paying_for_text(string.pack)
globals.string.packsize = paying_for_text(string.packsize)
globals.string.unpack = paying_for_text(string.unpack)

function globals.string.rep(text, count, separator)
  local size = #tostring(text) + #tostring(separator or "")
  local times = tonumber(count) or 0
  host.reserve(size * (times + 0.0))
  return string.rep(text, size == 0 and times > 1 and 1 or count, separator)
end

function globals.string.find(text, pattern, init, plain)
  host.charge_pattern(text, pattern, init, plain and "plain" or "find", 1)
  return string.find(text, pattern, init, plain)
end

function globals.string.match(text, pattern, init)
  host.charge_pattern(text, pattern, init, "anchorable", 1)
  return string.match(text, pattern, init)
end

function globals.string.gmatch(text, pattern, init)
  host.charge_pattern(text, pattern, init, "floating", math.maxinteger)
  return string.gmatch(text, pattern, init)
end

function globals.string.gsub(text, pattern, replacement, most)
  local each = type(replacement) == "string" and #replacement or 0
  host.charge_pattern(text, pattern, 1, "anchorable", most or math.maxinteger, each)
  return string.gsub(text, pattern, replacement, most)
end

-- Tables. A __len can claim any length, and another each time, so these ask only once.

local function span(first, last)
  return (tonumber(last) or 0) + 1.0 - (tonumber(first) or 0)
end

local function move(source, first, last, ...)
  host.charge(span(first, last))
  return table.move(source, first, last, ...)
end
globals.table.move = move
globals.table.unpack = paying_for_results(table.unpack)

function globals.table.concat(list, separator, first, last)
  check_type(list, "table", 1, "concat")
  first, last = first or 1, last or #list
  host.charge(span(first, last))
  return table.concat(list, separator, first, last)
end

local function check_position(position, last, name)
  local index = math.tointeger(position)
  if not index or index < 1 or index > last then
    host.raise("bad argument #2 to '" .. name .. "' (position out of bounds)")
  end
  return index
end

function globals.table.insert(list, ...)
  check_type(list, "table", 1, "insert")
  local last, count = #list, select("#", ...)
  if count == 1 then
    list[last + 1] = ...
  elseif count == 2 then
    local position = check_position(..., last + 1, "insert")
    move(list, position, last, position + 1)
    list[position] = select(2, ...)
  else
    host.raise("wrong number of arguments to 'insert'")
  end
end

function globals.table.remove(list, position)
  check_type(list, "table", 1, "remove")
  local last = #list
  position = (position == nil or position == last) and last
    or check_position(position, last + 1, "remove")
  local removed = list[position]
  move(list, position + 1, last, position)
  list[math.max(position, last)] = nil
  return removed
end

local function less_than(left, right)
  return left < right
end

local function merge(source, target, first, middle, last, precedes)
  local left, right = first, middle + 1
  for i = first, last do
    if left > middle or (right <= last and precedes(source[right], source[left])) then
      target[i], right = source[right], right + 1
    else
      target[i], left = source[left], left + 1
    end
  end
end

-- Lua's own sort picks pivots by the clock. This one is stable.
function globals.table.sort(list, precedes)
  check_type(list, "table", 1, "sort")
  check_type(precedes or less_than, "function", 2, "sort")
  local count = #list
  local source, target, width = move(list, 1, count, 1, {}), {}, 1
  while width < count do
    for first = 1, count, 2 * width do
      local middle = math.min(first + width - 1, count)
      merge(source, target, first, middle, math.min(middle + width, count), precedes or less_than)
    end
    source, target, width = target, source, 2 * width
  end
  move(source, 1, count, 1, list)
end

-- Random numbers

local seed = 0

function globals.math.randomseed(first, second)
  local high, low = math.randomseed(first or 0, second or 0)
  seed = high ~ low
  return high, low
end

math.randomseed(seed)

-- Gives `body` a stream of its own, so that what it draws does not depend on which tests ran.
local function with_random_stream(number, body, ...)
  local outer_seed = seed
  math.randomseed(seed, 2 * number)
  body(...)
  seed = outer_seed
  math.randomseed(seed, 2 * number + 1)
end

return { globals = globals, with_random_stream = with_random_stream }
