-- Tables that the API hands out. A key that does not apply reads as nil, and one that does not
-- exist is an error, so that a typing mistake cannot meet an expectation.
local check = require "check"
local host = require "host"
local show = require "show"

local record = {}

setmetatable(host.nulls, { __mode = "k" })
setmetatable(host.names, { __mode = "k" })

local function set_of(names)
  local set = {}
  for _, name in ipairs(names) do
    set[name] = true
  end
  return set
end

local function refuse(what, container, key, ...)
  local known = {}
  for _, keys in ipairs { container, ... } do
    for _, name in ipairs(host.keys(keys)) do
      known[name] = true
    end
  end
  check.fail("%s has no key %s; it has %s", what, show.value(key), check.list_of_keys(known))
end

-- A metatable for records that may lack the `optional` keys.
function record.shape(what, optional, methods)
  optional, methods = set_of(optional), methods or {}
  return {
    __metatable = false,
    __tostring = show.value,
    __index = function(container, key)
      local nulls = host.nulls[container] or optional
      if methods[key] or optional[key] or nulls[key] then
        return methods[key]
      end
      refuse(what, container, key, optional, nulls, methods)
    end,
  }
end

local part = record.shape("this part of the result", {})
local frame = record.shape("a frame", { "locals", "stack", "locals_by_name", "stack_by_name" })

host.object.__metatable = false
host.object.__tostring = show.value
function host.object.__index(container, key)
  return (rawget(container, "bci") and frame or part).__index(container, key)
end

-- Gives a table a shape, in place of any that it had.
record.seal = host.set_metatable

local event = record.shape("an event", {
  "subject", "value", "name", "nth", "address", "size", "space", "displacement", "bits", "object",
  "left", "right", "at_return", "armed", "slow", "target", "reason", "action", "exception",
  "frames", "oop_map",
})

function record.event(live)
  return record.seal(host.live_event(live), event)
end

-- The frames of a run in progress, and their oop map or nil.
function record.frames(live)
  local frames, oop_map = host.live_frames(live)
  return frames, oop_map ~= host.dead and oop_map or nil
end

return record
