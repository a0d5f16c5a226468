-- Matchers: expectations that more than one value can meet.
local check = require "check"
local expect = require "expect"
local findings = require "findings"
local host = require "host"
local show = require "show"
local find = require("stdlib").globals.string.find

local matchers = {}

-- `make` checks the arguments and gives the test. Without a `count` there is at least one.
local function define(name, count, make)
  matchers[name] = function(...)
    local arguments = table.pack(...)
    if arguments.n ~= (count or math.max(arguments.n, 1)) then
      check.fail("nmr.%s takes %s argument%s", name, count or "at least 1",
        (count or 1) == 1 and "" or "s")
    end
    local text = "nmr." .. name .. "(" .. show.all(arguments) .. ")"
    return show.opaque { kind = "matcher", text = text, accepts = make(...) }
  end
end

matchers.anything = show.opaque {
  kind = "matcher",
  text = "nmr.anything",
  accepts = function()
    return true
  end,
}

local function in_range(least, most)
  check.number(least, "a bound")
  check.number(most, "a bound")
  return function(actual)
    local number = expect.scalar(actual)
    return type(number) == "number" and least <= number and number <= most
  end
end

define("between", 2, in_range)

define("at_least", 1, function(least)
  return in_range(least, math.huge)
end)

define("at_most", 1, function(most)
  return in_range(-math.huge, most)
end)

define("near", 2, function(number, tolerance)
  check.number(number, "the value")
  check.number(tolerance, "the tolerance")
  return in_range(number - tolerance, number + tolerance)
end)

define("matches", 1, function(pattern)
  check.string(pattern, "a pattern")
  return function(actual)
    return type(actual) == "string" and find(actual, pattern) ~= nil
  end
end)

define("is_not", 1, function(unwanted)
  return function(actual)
    return not expect.meets(actual, unwanted)
  end
end)

-- Stops at the first expectation whose answer is `decisive`.
local function combination(decisive)
  return function(...)
    local parts = table.pack(...)
    return function(actual)
      for i = 1, parts.n do
        if expect.meets(actual, parts[i]) == decisive then
          return decisive
        end
      end
      return not decisive
    end
  end
end

define("one_of", nil, combination(true))
define("all_of", nil, combination(false))

-- A list, or the elements of the literal of an array.
local function elements_of(actual)
  if type(actual) == "string" then
    local members, kind = host.members(actual)
    return kind ~= "object" and members or nil
  end
  local is_list = type(actual) == "table" and (rawlen(actual) > 0 or next(actual) == nil)
  return is_list and not expect.is_nothing(actual) and actual or nil
end

define("length", 1, function(length)
  return function(actual)
    local elements = elements_of(actual)
    return elements ~= nil and expect.meets(#elements, length)
  end
end)

define("contains", nil, function(...)
  local wanted = table.pack(...)
  return function(actual)
    local elements, found = elements_of(actual) or {}, 0
    findings.note_search(elements)
    for index = 1, #elements do
      if found < wanted.n and expect.member_meets(elements, index, wanted[found + 1]) then
        findings.note_search(elements, elements[index])
        found = found + 1
      end
    end
    return found == wanted.n
  end
end)

local function run_tag(actual)
  local tag = show.tags[actual]
  return tag and tag.kind == "run" and tag or nil
end

local function messages_of(list)
  local messages = {}
  for i, finding in ipairs(list) do
    if type(finding) ~= "table" or not rawget(finding, "grade") then
      return nil
    end
    messages[i] = string.format("%s (%s): %s", finding.rule, finding.grade, finding.message)
  end
  return #messages > 0 and table.concat(messages, "; ") or "no finding"
end

-- Met by a run, a list of findings or one finding. Without a grade, it asks for a proved one.
define("finding", 1, function(wanted)
  wanted = type(wanted) == "table" and wanted or { rule = wanted }
  if type(wanted.rule) ~= "table" and wanted.rule ~= nil then
    findings.rule(wanted.rule)
  end
  return function(actual)
    local list = run_tag(actual) and run_tag(actual).findings or elements_of(actual) or { actual }
    local found = false
    findings.note_search(list)
    for _, finding in ipairs(list) do
      if expect.meets(finding, { grade = wanted.grade or "proved" })
        and (next(wanted) == nil or expect.meets(finding, wanted)) then
        found = true
        findings.note_search(list, finding)
      end
    end
    return found, messages_of(list)
  end
end)

-- Says what stood in the way, since the run itself is too large to show.
local function obstacle(run, rule)
  for _, list in ipairs { run_tag(run).findings, run.unchecked } do
    for _, item in ipairs(list) do
      if item.rule == rule then
        return ": " .. (rawget(item, "message") or item.text)
      end
    end
  end
  return run.message and ": " .. run.message or ""
end

define("holds", nil, function(...)
  local rules = table.pack(...)
  for i = 1, rules.n do
    findings.rule(rules[i])
  end
  return function(actual)
    if not run_tag(actual) then
      check.fail("nmr.holds is an expectation of a run, not of %s", show.value(actual))
    end
    for _, rule in ipairs(rules) do
      if actual.rules[rule] ~= "held" then
        return false, rule .. " is " .. actual.rules[rule] .. obstacle(actual, rule)
      end
    end
    return true
  end
end)

define("satisfies", 1, function(predicate)
  check.callable(predicate, "a predicate")
  return function(actual)
    return (predicate(actual))
  end
end)

return matchers
