-- The result of a run: the keys of its JSON, and methods that look further into it.
local check = require "check"
local findings = require "findings"
local host = require "host"
local record = require "record"
local show = require "show"

local result = {}
local methods = {}

function result.event_kind(name)
  local kind = host.event_kinds[name]
  if not kind then
    check.fail("there is no event %s; there are %s", show.value(name),
      check.list_of_keys(host.event_kinds))
  end
  return kind
end

function methods.get(self, place)
  return host.result_get(check.receiver(self, "run", "get").handle, check.string(place, "a place"))
end

function methods.card(self, place)
  check.receiver(self, "run", "card")
  local listed = {}
  for i, card in ipairs(self.cards) do
    if card.place == check.string(place, "a place") then
      return card.value
    end
    listed[i] = card.place
  end
  check.fail("the run did not touch or place a card of %s; it has %s", show.value(place),
    #listed > 0 and table.concat(listed, ", ") or "none")
end

function methods.visits(self, name)
  check.receiver(self, "run", "visits").code:block_offset(name)
  for _, block in ipairs(self.blocks) do
    if block.name == name then
      return block.count
    end
  end
  return 0
end

-- A run repeats exactly, so nothing is recorded until it is asked for. The script's functions are
-- not called again: what they did is part of the case.
local function replay(tag, watches, callback)
  host.run(tag.code.handle, tag.handle, watches, callback)
end

local HAS_FRAMES = { poll = true, safepoint = true, call = true }

local function event_with_frames(handle)
  local event = record.event(handle)
  if HAS_FRAMES[event.kind] and not event.at_return then
    event.frames, event.oop_map = record.frames(handle)
  end
  return event
end

local function collect(tag, watches)
  local events = {}
  replay(tag, watches, function(_, handle)
    events[#events + 1] = event_with_frames(handle)
  end)
  return events
end

function methods.events(self, ...)
  local names, wanted, watches = table.pack(...), {}, {}
  if names.n == 0 then
    names = host.keys(host.event_kinds)
    wanted[host.event_kinds.step] = true
  end
  for i = 1, names.n or #names do
    local kind = result.event_kind(names[i])
    if not wanted[kind] then
      wanted[kind], watches[#watches + 1] = true, { kind = kind }
    end
  end
  return collect(check.receiver(self, "run", "events"), watches)
end

function methods.polls(self)
  local watch = { kind = host.event_kinds.poll, in_loop = true }
  return collect(check.receiver(self, "run", "polls"), { watch })
end

function methods.path(self)
  local names = {}
  replay(check.receiver(self, "run", "path"), { { kind = host.event_kinds.block } },
    function(_, handle)
      names[#names + 1] = host.live_event(handle).name
    end)
  return names
end

local shape = record.shape("a run's result", { "findings" }, methods)
local look_up = shape.__index

-- Findings that would fail the test are kept aside, so that reading them can be noticed.
function shape.__index(run, key)
  if key ~= "findings" then
    return look_up(run, key)
  end
  findings.note_read(show.tags[run].findings)
  return show.tags[run].findings
end

function result.wrap(code, handle)
  local run = record.seal(host.result_document(handle), shape)
  show.tags[run] = { kind = "run", code = code, handle = handle, findings = run.findings }
  if findings.watch(run.findings) then
    run.findings = nil
  end
  return run
end

return result
