-- Lua values as text for messages, and the tags by which the API knows its own tables.
local host = require "host"
local to_string = require("stdlib").globals.tostring

local MAX_DEPTH = 4
local MAX_ITEMS = 24
local MAX_TEXT = 2000

-- What a table of the API stands for, by `kind`. One with a `text` is shown as that.
local tags = setmetatable({}, { __mode = "k" })

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character)
  return ESCAPES[character] or string.format("\\%03d", string.byte(character))
end

local function quote(text)
  if #text > MAX_TEXT then
    text = string.sub(text, 1, MAX_TEXT) .. "..."
  end
  text = string.gsub(text, "%c", escape)
  local mark = string.find(text, '"', 1, true) and "'" or '"'
  return mark .. text .. mark
end

local function step(key)
  if type(key) == "string" and string.find(key, "^[%a_][%w_]*$") then
    return "." .. key
  end
  return "[" .. (type(key) == "string" and quote(key) or to_string(key)) .. "]"
end

local function show(value, depth)
  if type(value) ~= "table" then
    return type(value) == "string" and quote(value) or to_string(value)
  end
  local tag = tags[value] or {}
  if tag.text then
    return tag.text
  end
  depth = (depth or 0) + 1
  if depth > MAX_DEPTH then
    return "{...}"
  end
  local items, names = {}, host.names[value]
  for position, key in ipairs(host.keys(value)) do
    if position > MAX_ITEMS then
      items[position] = "..."
      break
    end
    local label = key == position and "" or string.gsub(step(key), "^%.", "") .. " = "
    items[position] = label .. show(names and names[key] or rawget(value, key), depth)
  end
  return (tag.prefix or "") .. "{" .. table.concat(items, ", ") .. "}"
end

local function show_all(values)
  local texts = {}
  for i = 1, values.n or #values do
    texts[i] = show(values[i])
  end
  return table.concat(texts, ", ")
end

-- A table that has no keys and cannot be given any, such as a matcher.
local OPAQUE = {
  __metatable = false,
  __tostring = show,
  __newindex = function(value)
    host.raise(show(value) .. " cannot be changed")
  end,
}

local function opaque(tag, value)
  value = value or {}
  tags[value] = tag
  return setmetatable(value, OPAQUE)
end

opaque({ kind = "dead", text = "nmr.dead" }, host.dead)

return { value = show, all = show_all, step = step, tags = tags, opaque = opaque }
