-- Loaded code: an nmethod from a dump, and its listing.
local check = require "check"
local host = require "host"
local record = require "record"
local show = require "show"

local Code = {}
Code.__index = Code

local function add_pin(pins, pin)
  pins[string.match(pin, "^[^=]*")] = pin
end

-- Takes { gc = "g1" } or { "gc=g1" }.
local function check_vm(given, what)
  local pins = {}
  for _, key in ipairs(host.keys(check.table(given, what))) do
    local value = given[key]
    if type(key) == "string" and (type(value) == "number" or type(value) == "boolean") then
      value = tostring(math.tointeger(value) or value)
    end
    value = check.string(value, "a setting in " .. what)
    add_pin(pins, type(key) == "string" and key .. "=" .. value or value)
  end
  return pins
end

local LOAD_OPTIONS = {
  method = check.string,
  id = check.count,
  index = check.count,
  sig = check.string,
  vm = check_vm,
  raw = check.boolean,
}

-- Those of the command line, except where the script has its own.
local function all_pins(own)
  local pins, list = {}, {}
  for _, pin in ipairs(host.vm) do
    add_pin(pins, pin)
  end
  for _, key in ipairs(host.keys(own)) do
    pins[key] = own[key]
  end
  for i, key in ipairs(host.keys(pins)) do
    list[i] = pins[key]
  end
  return list
end

function Code.load(path, options)
  path = host.resolve(check.string(path, "the path of a dump"))
  options = check.options(options == nil and {} or options, LOAD_OPTIONS, "nmr.load")
  options.vm = all_pins(options.vm or {})
  local handle, info = host.load_method(path, options)
  return setmetatable({ handle = handle, info = info }, Code)
end

local line_shape = record.shape("an instruction", { "label", "block", "method", "bci" })

function Code:listing()
  local lines = host.listing(self.handle)
  for _, line in ipairs(lines) do
    record.seal(line, line_shape)
  end
  return lines
end

function Code:index()
  if not self.starts then
    local starts, blocks = {}, {}
    for _, line in ipairs(host.listing(self.handle)) do
      starts[line.offset] = true
      if line.block then
        blocks[line.block] = line.offset
      end
    end
    self.starts, self.blocks = starts, blocks
  end
  return self
end

function Code:block_offset(name)
  local offset = self:index().blocks[check.string(name, "the name of a block")]
  if not offset then
    check.fail("%s has no block %s; it has %s", self.info.method, show.value(name),
      check.list_of_keys(self.blocks))
  end
  return offset
end

-- The offset of an instruction that is given by its offset, its address or its block.
function Code:offset_of(pc)
  if type(pc) == "string" then
    local digits = string.match(pc, "^%+?(0x%x+)$")
    if not digits then
      return self:block_offset(pc)
    end
    pc = tonumber(digits)
  end
  pc = check.count(pc, "a pc")
  local offset = pc < self.info.size and pc or pc - tonumber(self.info.address)
  if not self:index().starts[offset] then
    check.fail("no instruction of %s starts at 0x%x", self.info.method, pc)
  end
  return offset
end

return Code
