-- A method, with the options, moments and mocks of its runs. Adding one gives a new method.
local Code = require "code"
local barriers = require "barriers"
local check = require "check"
local findings = require "findings"
local host = require "host"
local record = require "record"
local result = require "result"
local run = require "run"
local show = require "show"
local verdict = require "verdict"

local kinds = host.event_kinds

local methods = {}
local shape = record.shape("a method", { "id", "signature" }, methods)

local function copy(original)
  local duplicate = {}
  for _, key in ipairs(host.keys(original)) do
    duplicate[key] = original[key]
  end
  return duplicate
end

local function wrap(plan)
  local method = record.seal(copy(plan.code.info), shape)
  plan.kind, plan.text, show.tags[method] = "method", plan.code.info.method, plan
  return method
end

-- Defines a method that gives a copy of the plan, as `change` leaves it.
local function define_step(name, change)
  methods[name] = function(self, ...)
    local base = check.receiver(self, "method", name)
    local plan = {
      code = base.code,
      options = copy(base.options),
      statics = copy(base.statics),
      locals = copy(base.locals),
      placements = copy(base.placements or {}),
      moments = copy(base.moments),
      mocks = copy(base.mocks),
    }
    change(plan, ...)
    base.used = true
    local file, line = host.where()
    verdict.at_end(function()
      if not plan.used then
        local message = name .. " gives a new method, and this one was never run"
        verdict.fail { message = message, file = file, line = line }
      end
    end)
    return wrap(plan)
  end
end

local RUN_OPTIONS = {
  entry = check.choice("verified", "unverified", "ic_miss"),
  polls_armed = check.boolean,
  entry_barrier_armed = check.boolean,
  tlab_full = check.boolean,
  marking = check.boolean,
  evacuating = check.boolean,
  gc_at_polls = check.boolean,
  satb_queue_full = check.boolean,
  card_queue_full = check.boolean,
  satb_queue_room = check.positive,
  card_queue_room = check.positive,
  cards = check.choice(table.unpack(host.card_names)),
  place = check.table,
  statics = check.table,
  locals = check.table,
  max_locals = check.positive,
  from = check.string,
  registers = check.table,
  rules = findings.rule_set,
  skip_rules = findings.rule_set,
  seed = check.integer,
  max_instructions = check.positive,
}

local PLACEMENT_OPTIONS = {
  generation = check.string,
  region = function(value, what)
    return type(value) == "string" and value or check.integer(value, what)
  end,
  card = check.string,
  offset = check.integer,
  colour = check.string,
}

-- The text of a placement, which may be given as a table.
local function placement(given)
  if type(given) ~= "table" then
    return check.string(given, "a placement")
  end
  local options, items = check.options(given, PLACEMENT_OPTIONS, "a placement"), {}
  for i, key in ipairs(host.keys(options)) do
    items[i] = key .. "=" .. options[key]
  end
  return table.concat(items, ",")
end

define_step("with", function(plan, given, ...)
  check.no_more("with", ...)
  local options = check.options(given, RUN_OPTIONS, "with")
  for _, place in ipairs(host.keys(options.statics or {})) do
    plan.statics[check.string(place, "the place of a static")] = options.statics[place]
  end
  for _, slot in ipairs(host.keys(options.locals or {})) do
    if math.type(slot) ~= "integer" or slot < 0 then
      check.fail("a local goes by its slot, from 0, not by %s", show.value(slot))
    end
    plan.locals[slot] = options.locals[slot]
  end
  for _, place in ipairs(host.keys(options.place or {})) do
    plan.placements[check.string(place, "a place")] = placement(options.place[place])
  end
  options.statics, options.locals, options.place = nil, nil, nil
  for _, key in ipairs(host.keys(options)) do
    plan.options[key] = options[key]
  end
end)

-- A moment is a watch for host.run, with what to do there. Only one with a `name` has to come.
local function add_moment(plan, moment, ...)
  moment.deeds = table.pack(...)
  for i = 1, math.max(moment.deeds.n, 1) do
    local deed = moment.deeds[i]
    if type(deed) ~= "function" and (show.tags[deed] or {}).kind ~= "action" then
      check.fail("expected an action such as nmr.arm(), or a function, not %s", show.value(deed))
    end
  end
  moment.file, moment.line = host.where()
  table.insert(plan.moments, moment)
end

-- The nth of a watch, and the words for it.
local function occurrence(nth, what)
  if nth == "every" then
    return 0, "a " .. what
  end
  nth = check.positive(nth, "the " .. what .. ', unless it is "every",')
  return nth, what .. " " .. nth
end

define_step("at_poll", function(plan, which, ...)
  local nth, name = occurrence(which, "loop poll")
  add_moment(plan, { kind = kinds.poll, in_loop = true, nth = nth, name = name }, ...)
end)

define_step("at_return_poll", function(plan, ...)
  add_moment(plan, { kind = kinds.poll, at_return = true, name = "the return poll" }, ...)
end)

define_step("at_call", function(plan, which, ...)
  local nth, name = occurrence(which, "call")
  add_moment(plan, { kind = kinds.call, nth = nth, name = name }, ...)
end)

define_step("at_pc", function(plan, pc, ...)
  local counted = type((...)) == "number" or type((...)) == "string"
  local nth, name = occurrence(counted and (...) or 1, "visit")
  local offset = plan.code:offset_of(pc)
  name = string.format("%s to +0x%x", name, offset)
  add_moment(plan, { kind = kinds.step, offset = offset, nth = nth, name = name },
    select(counted and 2 or 1, ...))
end)

define_step("on", function(plan, event, ...)
  add_moment(plan, { kind = result.event_kind(event) }, ...)
end)

define_step("mock", function(plan, callee, ...)
  local mock = { answers = table.pack(...) }
  if type(callee) == "number" or string.find(check.string(callee, "a callee"), "^%+0x") then
    mock.offset = plan.code:offset_of(callee)
  else
    mock.callee = callee
  end
  table.insert(plan.mocks, 1, mock)
end)

function methods.run(self, ...)
  local plan = check.receiver(self, "method", "run")
  plan.used = true
  return run.execute(plan, table.pack(...))
end

function methods.barriers(self, ...)
  local plan = check.receiver(self, "method", "barriers")
  plan.used = true
  return barriers(plan, table.pack(...))
end

function methods.listing(self)
  return check.receiver(self, "method", "listing").code:listing()
end

local settings_shape = record.shape("the profile", {})

function methods.settings(self)
  local code = check.receiver(self, "method", "settings").code
  return record.seal(host.settings(code.handle), settings_shape)
end

return {
  load = function(path, options, ...)
    check.no_more("nmr.load", ...)
    local code = Code.load(path, options)
    return wrap { code = code, options = {}, statics = {}, locals = {}, moments = {}, mocks = {} }
  end,
}
