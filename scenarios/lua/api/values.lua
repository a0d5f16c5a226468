-- Java values that a script builds, and their translation into the value syntax.
local check = require "check"
local host = require "host"
local show = require "show"

local tags = show.tags

local INT_RANGE = 1 << 31
local MAX_NESTING = 1000

local values = { builders = {} }
local builders = values.builders

-- A built object is the table of its fields, and an array the list of its elements.
local function build(tag, members)
  local value = {}
  for _, key in ipairs(host.keys(members)) do
    value[key] = members[key]
  end
  tags[value] = tag
  return value
end

function builders.object(class, fields, ...)
  if type(class) == "table" and fields == nil then
    class, fields = nil, class
  end
  check.no_more("nmr.object", ...)
  class = class ~= nil and check.string(class, "the class of an object") or nil
  fields = fields == nil and {} or check.table(fields, "the fields of an object")
  return build({ kind = "object", class = class, prefix = class }, fields)
end

local function array_builder(kind, lead)
  return function(element, contents, ...)
    check.no_more("nmr." .. kind, ...)
    check.string(element, "the type of the elements")
    local tag = { kind = kind, class = element .. "[]", prefix = lead .. element .. "[]" }
    if type(contents) == "table" then
      return build(tag, contents)
    end
    local base, dimensions = string.match(element, "^([^[]*)(.*)$")
    local length = check.count(contents, "the second argument, a list or a length,")
    tag.literal = string.format("%s%s[%d]%s", lead, base, length, dimensions)
    tag.text = tag.literal
    return show.opaque(tag)
  end
end

builders.array = array_builder("array", "")
builders.native = array_builder("native", "native ")

local function escape(character)
  return string.format("\\u%04x", string.byte(character))
end

function builders.string(text, ...)
  check.no_more("nmr.string", ...)
  if type(text) ~= "string" then
    check.string(text, "the text of a Java string")
  end
  local literal = '"' .. string.gsub(string.gsub(text, '["\\]', "\\%0"), "%c", escape) .. '"'
  return show.opaque { kind = "string", literal = literal, text = literal }
end

local BUILT = { object = true, array = true, native = true, string = true }

-- The tag of a table that stands for a Java value. A plain table is an object of any class.
local function tag_of(value)
  local tag = tags[value] or { kind = "object" }
  if not BUILT[tag.kind] then
    check.fail("%s is not a Java value", show.value(value))
  end
  return tag
end

function builders.shared(value)
  local tag = tag_of(check.table(value, "a shared value"))
  tag.shared, tags[value] = true, tag
  return value
end

-- Writes the literals of one run, which share their labels.
local Writer = {}
Writer.__index = Writer

function values.writer()
  return setmetatable({ uses = {}, labels = {}, written = {}, last_label = 0 }, Writer)
end

-- Notes a value that the run may be given. Only what is used twice needs a label.
function Writer:survey(root)
  local pending = { root }
  while #pending > 0 do
    local value = table.remove(pending)
    if type(value) == "string" then
      for label in string.gmatch(value, "#(%d+)%s*=") do
        self.last_label = math.max(self.last_label, math.tointeger(tonumber(label)) or 0)
      end
    elseif type(value) == "table" then
      self.uses[value] = (self.uses[value] or 0) + 1
      for _, key in ipairs(self.uses[value] == 1 and host.keys(value) or {}) do
        local member = value[key]
        pending[#pending + 1] = type(member) ~= "number" and member or nil
      end
    end
  end
end

function Writer:fields(object, depth)
  local items = {}
  for i, name in ipairs(host.keys(object)) do
    if type(name) ~= "string" then
      check.fail('a field goes by its name or as ["@16"], not by %s; for an array use nmr.array',
        show.value(name))
    end
    items[i] = name .. "=" .. self:write(object[name], depth)
  end
  return items
end

function Writer:elements(array, depth)
  local items = {}
  for i, index in ipairs(host.keys(array)) do
    if index ~= i then
      check.fail('element %d of an array is missing; a Java null is nmr.null', i)
    end
    items[i] = self:write(array[i], depth)
  end
  return items
end

function Writer:reference(value, depth)
  local tag = tag_of(value)
  if self.labels[value] then
    return self.labels[value]
  elseif self.written[value] then
    check.fail("%s is in the heap already; build it with nmr.shared(...) to use it again here",
      show.value(value))
  elseif depth > MAX_NESTING then
    check.fail("a value is nested deeper than the limit of %d", MAX_NESTING)
  end
  local label = ""
  if self.running or tag.shared or self.uses[value] ~= 1 then
    self.last_label = self.last_label + 1
    self.labels[value] = "#" .. self.last_label
    label = self.labels[value] .. "="
  end
  self.written[value] = true
  if tag.literal then
    return label .. tag.literal
  end
  local items = (tag.kind == "object" and self.fields or self.elements)(self, value, depth + 1)
  return label .. (tag.prefix or "") .. "{" .. table.concat(items, ", ") .. "}"
end

function Writer:write(value, depth)
  local number_type = math.type(value == nil or value)
  if number_type == "integer" then
    return (value < -INT_RANGE or value >= INT_RANGE) and value .. "L" or tostring(value)
  elseif number_type == "float" then
    return host.double_literal(value)
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif type(value) == "string" then
    return check.string(value, "a literal")
  elseif type(value) == "table" then
    return self:reference(value, depth or 0)
  end
  check.fail("%s is not a Java value%s", show.value(value),
    value == nil and '; write nmr.null, or "?" to leave it open' or "")
end

function builders.literal(value)
  local writer = values.writer()
  writer:survey(value)
  return writer:write(value)
end

return values
