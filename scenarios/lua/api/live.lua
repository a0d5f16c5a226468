-- Actions, and `live`: the run in progress that a script's function is given.
local check = require "check"
local host = require "host"
local record = require "record"
local show = require "show"

local live = { actions = {} }

-- What each action is applied to, and whether it takes a value.
local ACTIONS = {
  arm = {},
  deoptimize = {},
  free = { target = "a place" },
  gc = {},
  set = { target = "a place", takes_value = true },
  set_marking = { takes_value = true },
  set_register = { target = "a register", takes_value = true },
}

local function describe(name, ...)
  local form, arguments = ACTIONS[name], table.pack(...)
  local count = (form.target and 1 or 0) + (form.takes_value and 1 or 0)
  if arguments.n ~= count then
    check.fail("%s takes %s%s", name, form.target or count == 0 and "no arguments" or "",
      form.takes_value and (form.target and " and a value" or "a value") or "")
  end
  return {
    kind = "action",
    name = name,
    target = form.target and check.string(arguments[1], form.target),
    value = arguments[count],
  }
end

function live.perform(handle, writer, action)
  local literal = ACTIONS[action.name].takes_value and writer:write(action.value) or nil
  host.live_act(handle, action.name, action.target, literal)
end

local methods = {}

for _, name in ipairs(host.keys(ACTIONS)) do
  live.actions[name] = function(...)
    local action = describe(name, ...)
    action.text = "nmr." .. name .. "(" .. show.all(table.pack(...)) .. ")"
    return show.opaque(action)
  end
  methods[name] = function(self, ...)
    local tag = check.receiver(self, "live", name)
    live.perform(tag.handle, tag.writer, describe(name, ...))
  end
end

local function define_reader(name, what, read)
  methods[name] = function(self, text)
    local handle = check.receiver(self, "live", name).handle
    return (read(handle, what and check.string(text, what)))
  end
end

define_reader("get", "a place", host.live_get)
define_reader("register", "a register", host.live_register)
define_reader("arguments", "a descriptor", host.live_arguments)
define_reader("frames", nil, record.frames)
define_reader("oop_map", nil, function(handle)
  return select(2, record.frames(handle))
end)

local shape = record.shape("a run in progress", {}, methods)

function live.wrap(handle, writer)
  local wrapped = record.seal({}, shape)
  show.tags[wrapped] = { kind = "live", text = "live", handle = handle, writer = writer }
  return wrapped
end

return live
