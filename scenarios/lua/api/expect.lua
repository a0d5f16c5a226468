-- expect(actual, expected): comparison by meaning, and the account of the first difference.
local check = require "check"
local host = require "host"
local show = require "show"
local verdict = require "verdict"

local dead, tags = host.dead, show.tags

local function is_nothing(value)
  return value == nil or rawequal(value, dead)
end

-- The Lua number or boolean that a value means, and its Java type where it is a literal.
local function scalar(value)
  if type(value) ~= "string" then
    return (type(value) == "number" or type(value) == "boolean") and value or value and nil
  elseif #value <= #"0x0123456789abcdef" and string.find(value, "^0x%x+$") then
    return tonumber(value)
  end
  return host.primitive(value)
end

local function round_to_float(number)
  return (string.unpack("f", string.pack("f", number)))
end

-- As with Java's Double.equals, NaN equals itself and the two zeros differ.
local function same_number(left, right)
  if left ~= left then
    return right ~= right
  end
  return left == right and (left ~= 0 or 1 / left == 1 / right)
end

local function same_scalar(actual, expected)
  local left, left_type = scalar(actual)
  local right, right_type = scalar(expected)
  if type(left) ~= "number" or type(right) ~= "number" then
    return left ~= nil and left == right
  end
  -- Lua has no float, so 0.1 must be able to mean 0.1f. An integer is always meant exactly.
  if left_type == "float" and math.type(right) == "float" then
    right = round_to_float(right)
  elseif right_type == "float" and math.type(left) == "float" then
    left = round_to_float(left)
  end
  return same_number(left, right)
end

local function same_text(actual, expected)
  local canonical = actual ~= expected and host.canonical(expected)
  return actual == expected or (canonical and canonical == host.canonical(actual))
end

local function differ(path, actual, expected, remark)
  return { path = path, actual = actual, expected = expected, remark = remark }
end

-- Gives nil, or the first difference. `seen` holds the pairs under way, so that cycles end.
local compare

-- A slot matches by its value or by its name.
local function compare_member(container, key, expected, path, seen)
  local found = compare(container[key], expected, path .. show.step(key), seen)
  local name = host.names[container] and host.names[container][key]
  if found and name and type(expected) == "string" and name ~= container[key] then
    found.actual = name
    return name ~= expected and found or nil
  end
  return found
end

-- The length that a table of expectations asks for; nil when it only picks out some keys.
local function wanted_length(keys, is_slots)
  local last = keys[#keys] or 0
  if math.type(keys[1] or 0) ~= "integer" or math.type(last) ~= "integer" then
    return nil
  end
  return (keys[1] or 1) >= 1 and (last == #keys or is_slots) and last or nil
end

local function compare_tables(actual, expected, path, seen, shown)
  local keys = host.keys(expected)
  local length = wanted_length(keys, host.names[actual])
  if not length then
    for _, key in ipairs(keys) do
      if type(key) == "string" and rawlen(actual) > 0 and rawget(actual, key) == nil then
        return differ(path, shown, expected, "a list has no key " .. show.value(key))
      end
      local found = compare_member(actual, key, expected[key], path, seen)
      if found then
        return found
      end
    end
    return nil
  end
  local count = rawlen(actual)
  if count == 0 and next(actual) ~= nil then
    return differ(path, shown, expected)
  elseif count ~= length then
    return differ(path, shown, expected, string.format("the length is %d, not %d", count, length))
  end
  for index = 1, length do
    local found = compare_member(actual, index, expected[index], path, seen)
    if found then
      return found
    end
  end
end

-- Compares the literal of an object or array with a table.
local function compare_literal(literal, expected, path, seen)
  local members, kind, class = host.members(literal)
  local tag = tags[expected] or {}
  if not members or (tag.kind and tag.kind ~= kind) then
    return differ(path, literal, expected)
  elseif tag.class and not (class and host.class_matches(tag.class, class)) then
    return differ(path, literal, expected, "the class differs")
  end
  local keys = host.keys(expected)
  if kind ~= "object" then
    if not wanted_length(keys) then
      return differ(path, literal, expected, "an array is compared with a list of all its elements")
    end
  elseif #keys == 0 then
    return nil
  end
  for _, key in ipairs(keys) do
    if kind == "object" and members[key] == nil then
      return differ(path, literal, expected, "there is no field " .. show.value(key))
    end
  end
  return compare_tables(members, expected, path, seen, literal)
end

local function compare_with_table(actual, expected, path, seen)
  local tag = tags[expected] or {}
  if tag.accepts then
    local accepted, account = tag.accepts(actual)
    return not accepted and differ(path, account or actual, expected) or nil
  elseif tag.literal then
    return compare(actual, tag.literal, path, seen)
  elseif rawequal(actual, expected) then
    return nil
  elseif tag.text then
    check.fail("%s cannot be an expectation", tag.text)
  elseif type(actual) ~= "table" and type(actual) ~= "string" or is_nothing(actual) then
    return differ(path, actual, expected)
  end
  seen[expected] = seen[expected] or {}
  if seen[expected][actual] then
    return nil
  end
  seen[expected][actual] = true
  if type(actual) == "string" then
    return compare_literal(actual, expected, path, seen)
  end
  return compare_tables(actual, expected, path, seen, actual)
end

function compare(actual, expected, path, seen)
  local same
  if is_nothing(expected) then
    same = is_nothing(actual)
  elseif type(expected) == "table" then
    return compare_with_table(actual, expected, path, seen)
  elseif type(expected) == "function" and type(actual) ~= "function" then
    check.fail("a function is no expectation: call the matcher, or use nmr.satisfies(function)")
  elseif type(expected) == "string" and type(actual) == "string" then
    same = same_text(actual, expected)
  else
    same = same_scalar(actual, expected) or (type(actual) ~= "number" and actual == expected)
  end
  return not same and differ(path, actual, expected) or nil
end

local function expect(...)
  local actual, expected, note = ...
  if select("#", ...) < 2 or select("#", ...) > 3 then
    check.fail("expect takes the actual value, the expected one and, if wanted, a note")
  end
  note = note ~= nil and check.string(note, "the note of an expectation")
  verdict.note_expectation()
  local found = compare(actual, expected, "", {})
  if found then
    local message = note or "expectation failed"
    if found.path ~= "" then
      message = message .. " at " .. string.gsub(found.path, "^%.", "")
    end
    verdict.fail {
      message = found.remark and message .. ": " .. found.remark or message,
      expected = show.value(found.expected),
      actual = show.value(found.actual),
    }
  end
end

return {
  expect = expect,
  is_nothing = is_nothing,
  scalar = scalar,
  meets = function(actual, expected)
    return not compare(actual, expected, "", {})
  end,
  member_meets = function(container, key, expected)
    return not compare_member(container, key, expected, "", {})
  end,
}
