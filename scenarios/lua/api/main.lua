-- Puts together what a script sees, and runs the script.
local check = require "check"
local expect = require "expect"
local host = require "host"
local live = require "live"
local matchers = require "matchers"
local method = require "method"
local record = require "record"
local show = require "show"
local values = require "values"
local verdict = require "verdict"
local globals = require("stdlib").globals

local nmr = { load = method.load, dead = host.dead, null = "null", defines = {} }

for _, group in ipairs { values.builders, matchers, live.actions } do
  for _, name in ipairs(host.keys(group)) do
    nmr[name] = group[name]
  end
end

for _, define in ipairs(host.defines) do
  local name, value = string.match(define, "^([^=]*)=?(.*)$")
  nmr.defines[name] = value
end

function nmr.throw(class)
  check.string(class, "the class of an exception")
  return show.opaque { kind = "throw", exception = class, text = "nmr.throw(" .. class .. ")" }
end

function nmr.fail(message)
  verdict.fail { message = check.string(message, "the message") }
end

function nmr.exists(path)
  return (pcall(host.resolve, check.string(path, "a path")))
end

local UNDER_WAY = {}
local included = {}

function nmr.include(written)
  local path, file = host.resolve(check.string(written, "the path of a script"))
  if included[file] == UNDER_WAY then
    check.fail("%s includes itself", path)
  elseif not included[file] then
    included[file] = UNDER_WAY
    local _ <close> = setmetatable({}, {
      __close = function()
        included[file] = included[file] ~= UNDER_WAY and included[file] or nil
      end,
    })
    included[file] = table.pack(host.load_script(path, globals)())
  end
  return table.unpack(included[file], 1, included[file].n)
end

for _, name in ipairs { "exists", "fail", "include", "load" } do
  nmr[name] = host.keep_caller(nmr[name])
end

globals.nmr = record.seal(nmr, record.shape("nmr", {}))
globals.expect = host.keep_caller(expect.expect)
globals.skip = host.keep_caller(verdict.skip)
globals.test = verdict.test

verdict.run_script(function()
  nmr.include(host.script)
end)

return true
