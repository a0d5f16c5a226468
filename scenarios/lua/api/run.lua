-- One run of a method: its case, what happens at its moments, and the answers to its calls.
local host = require "host"
local live = require "live"
local record = require "record"
local result = require "result"
local show = require "show"
local values = require "values"
local verdict = require "verdict"

local tags = show.tags

-- Every value that is known before the run, so that what they share gets a label.
local function survey(plan, arguments)
  local writer = values.writer()
  for i = 1, arguments.n do
    writer:survey(arguments[i])
  end
  writer:survey(plan.statics)
  writer:survey(plan.locals)
  writer:survey(plan.options.registers)
  for _, moment in ipairs(plan.moments) do
    for _, deed in ipairs(moment.deeds) do
      writer:survey(tags[deed] and tags[deed].value)
    end
  end
  for _, mock in ipairs(plan.mocks) do
    writer:survey(mock.answers)
  end
  return writer
end

local function write_case(plan, arguments, writer)
  local case = { args = {}, places = host.keys(plan.statics), statics = {} }
  for _, key in ipairs(host.keys(plan.options)) do
    case[key] = plan.options[key]
  end
  case.rules = (case.rules or host.parse_rules "all") & ~(case.skip_rules or 0)
  for i = 1, arguments.n do
    case.args[i] = writer:write(arguments[i])
  end
  case.registers = host.keys(plan.options.registers or {})
  for _, name in ipairs(case.registers) do
    case.args[#case.args + 1] = writer:write(plan.options.registers[name])
  end
  case.placements = host.keys(plan.placements or {})
  for i, place in ipairs(case.placements) do
    case.placements[i] = place .. "=" .. plan.placements[place]
  end
  case.slots, case.locals = host.keys(plan.locals), {}
  for i, slot in ipairs(case.slots) do
    case.locals[i] = writer:write(plan.locals[slot])
  end
  for i, place in ipairs(case.places) do
    case.statics[i] = writer:write(plan.statics[place])
  end
  writer.running = true
  return case
end

local function act(moment, handle, writer)
  for _, deed in ipairs(moment.deeds) do
    if type(deed) == "function" then
      local returned = deed(live.wrap(handle, writer), record.event(handle))
      if (tags[returned] or {}).kind == "action" then
        live.perform(handle, writer, tags[returned])
      end
    else
      live.perform(handle, writer, tags[deed])
    end
  end
end

local function is_mocked_by(mock, call)
  if mock.offset then
    return mock.offset == call.offset
  end
  local name, pattern = call.name or "", mock.callee
  -- Where a dump names the callee without its class, the class of the pattern cannot be checked.
  if not string.find(name, "::", 1, true) then
    pattern = string.match(pattern, "::(.*)") or pattern
  end
  return host.wildcard(name, pattern) or host.wildcard(name, "*." .. pattern)
    or host.wildcard(name, "*::" .. pattern)
end

-- Gives the next answer of the latest mock that fits. `counts` holds how often each has answered.
local function answer(plan, counts, handle, writer)
  local call = record.event(handle)
  for _, mock in ipairs(plan.mocks) do
    if is_mocked_by(mock, call) then
      counts[mock] = (counts[mock] or 0) + 1
      local value = mock.answers[math.min(counts[mock], mock.answers.n)]
      if type(value) == "function" then
        value = value(live.wrap(handle, writer), call)
      end
      local exception = (tags[value] or {}).exception
      local literal = value ~= nil and not exception and writer:write(value) or nil
      return host.live_answer(handle, literal, exception)
    end
  end
end

local function check_moments(plan, came, run)
  for index, moment in ipairs(plan.moments) do
    if moment.name and not came[index] then
      verdict.fail {
        message = string.format("%s never came, so its action was not taken", moment.name),
        expected = moment.name,
        actual = string.format("%s after %d loop poll%s", run.outcome, run.loop_polls,
          run.loop_polls == 1 and "" or "s"),
        file = moment.file,
        line = moment.line,
      }
    end
  end
end

local function case_of(plan, arguments)
  return write_case(plan, arguments, survey(plan, arguments))
end

local function execute(plan, arguments)
  local writer = survey(plan, arguments)
  local case = write_case(plan, arguments, writer)
  local watches = table.move(plan.moments, 1, #plan.moments, 1, {})
  if #plan.mocks > 0 then
    table.insert(watches, { kind = host.event_kinds.call })
  end
  local came, counts = {}, {}
  local handle = host.run(plan.code.handle, case, watches, function(index, live_handle)
    came[index] = true
    if plan.moments[index] then
      act(plan.moments[index], live_handle, writer)
    else
      answer(plan, counts, live_handle, writer)
    end
  end)
  local run = result.wrap(plan.code, handle)
  check_moments(plan, came, run)
  return run
end

return { case_of = case_of, execute = execute }
