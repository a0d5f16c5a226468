-- What the tests of the API share.
local helpers = {}

function helpers.subject(name, options)
  options = options or {}
  options.method = "Subjects::" .. name
  return nmr.load("../subjects.txt", options)
end

function helpers.example(file, method)
  return nmr.load("../../../scenarios/examples/dumps/" .. file, { method = method })
end

-- These two use `assert`, so that they would notice an `expect` that lets everything pass.
local function raised_by(body, ...)
  local passed, raised = pcall(body, ...)
  assert(not passed, "nothing was raised")
  return raised
end

function helpers.fails(text, body, ...)
  local raised = raised_by(body, ...)
  assert(type(raised) == "table", raised)
  assert(string.find(tostring(raised), text, 1, true), tostring(raised))
end

function helpers.is_error(text, body, ...)
  local raised = raised_by(body, ...)
  assert(type(raised) == "string" and string.find(raised, text, 1, true), tostring(raised))
end

function helpers.differs(actual, expected)
  helpers.fails("expectation failed", expect, actual, expected)
end

return helpers
