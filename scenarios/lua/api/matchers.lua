-- Matchers: expectations that more than one value can meet.
local check = require "check"
local expect = require "expect"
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
    for index = 1, #elements do
      if found < wanted.n and expect.member_meets(elements, index, wanted[found + 1]) then
        found = found + 1
      end
    end
    return found == wanted.n
  end
end)

define("satisfies", 1, function(predicate)
  return check.callable(predicate, "a predicate")
end)

return matchers
