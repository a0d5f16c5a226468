-- Checks of what a script passes in. Nothing that is mistyped may be ignored.
local host = require "host"
local show = require "show"

local check = {}

function check.fail(format, ...)
  host.raise(string.format(format, ...))
end

function check.list_of_keys(container)
  local names = {}
  for i, key in ipairs(host.keys(container)) do
    names[i] = type(key) == "string" and key or show.value(key)
  end
  return table.concat(names, ", ")
end

local function rule(wanted, accepts)
  return function(value, what)
    local accepted = accepts(value)
    if accepted == nil then
      check.fail("%s must be %s, not %s", what, wanted, show.value(value))
    end
    return accepted
  end
end

local function of_type(name)
  return rule("a " .. name, function(value)
    if type(value) == name then
      return value
    end
  end)
end

-- Each check takes a value and a phrase for it, and gives the value back.
check.boolean = of_type "boolean"
check.number = of_type "number"
check.table = of_type "table"
check.callable = of_type "function"

check.string = rule("a string", function(value)
  if type(value) == "string" and not string.find(value, "\0", 1, true) then
    return value
  end
end)

local function integer_from(least, wanted)
  return rule(wanted, function(value)
    local integer = type(value) == "number" and math.tointeger(value)
    return integer and integer >= least and integer or nil
  end)
end

check.integer = integer_from(math.mininteger, "an integer")
check.count = integer_from(0, "an integer from 0")
check.positive = integer_from(1, "an integer from 1")

function check.choice(...)
  local choices = { ... }
  return rule("one of " .. show.all(choices), function(value)
    for _, choice in ipairs(choices) do
      if value == choice then
        return value
      end
    end
  end)
end

-- A checked copy of a table of options. `checks` has a check for each key that may be there.
function check.options(given, checks, what)
  local options = {}
  for _, key in ipairs(host.keys(check.table(given, "the options of " .. what))) do
    if not checks[key] then
      check.fail("%s has no option %s; it has %s", what, show.value(key),
        check.list_of_keys(checks))
    end
    options[key] = checks[key](given[key], "the option " .. key)
  end
  return options
end

function check.no_more(what, ...)
  if select("#", ...) > 0 then
    check.fail("too many arguments to %s", what)
  end
end

-- The tag of the receiver of a method of the API.
function check.receiver(value, kind, name)
  local tag = show.tags[value]
  if not tag or tag.kind ~= kind then
    check.fail("call %s with a colon, as in %s:%s(...)", name, kind, name)
  end
  return tag
end

return check
