-- Tests, and the two ways in which a script can end one early: a failure and a skip.
local check = require "check"
local host = require "host"
local show = require "show"
local stdlib = require "stdlib"

local verdict = {}

local tests = 0
local checked_at_top_level = false
local script_duties = {}
local current -- the test that is running

local RAISED = {
  __metatable = false,
  __tostring = function(raised)
    local detail = raised.expected and ": expected " .. raised.expected .. ", got " .. raised.actual
    return string.format("%s:%d: %s%s", raised.file, raised.line, raised.message, detail or "")
  end,
}

-- scenarios/lua/verdict.c reads these keys.
local function raise(raised)
  if not raised.file then
    raised.file, raised.line = host.where()
  end
  error(setmetatable(raised, RAISED))
end

-- `failure` has a message, and may have `expected` and `actual`, and a `file` and `line`.
function verdict.fail(failure)
  failure.verdict = "failed"
  raise(failure)
end

function verdict.skip(reason)
  raise { verdict = "skipped", message = reason and check.string(reason, "the reason") }
end

function verdict.note_expectation()
  checked_at_top_level = checked_at_top_level or not current
end

-- Has `duty` called when the running test reaches its end.
function verdict.at_end(duty)
  if current then
    table.insert(current.duties, duty)
  end
end

-- The same, but outside a test it waits for the end of the script, unless tests were left out.
function verdict.before_passing(duty)
  if current or not host.filter then
    table.insert(current and current.duties or script_duties, duty)
  end
end

local function is_selected(name)
  return not host.filter or host.wildcard(name, "*" .. host.filter .. "*")
end

local function run_test(name, body)
  if not is_selected(name) then
    return
  end
  current = { duties = {} }
  host.judge(name, function()
    body()
    for _, duty in ipairs(current.duties) do
      duty()
    end
    return true
  end)
  current = nil
end

function verdict.test(name, body, ...)
  check.string(name, "the name of a test")
  check.callable(body, "the body of a test")
  check.no_more("test", ...)
  if current then
    check.fail("test %s is inside another test", show.value(name))
  end
  tests = tests + 1
  stdlib.with_random_stream(tests, run_test, name, body)
end

-- A script with expectations and no tests counts as one test.
function verdict.run_script(body)
  host.judge(nil, function()
    body()
    for _, duty in ipairs(script_duties) do
      duty()
    end
    return tests == 0 and checked_at_top_level and is_selected(host.script)
  end)
end

return verdict
