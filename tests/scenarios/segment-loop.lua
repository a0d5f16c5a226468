-- The known answers of segment-loop.txt, a debug JVM's listing of a loop that sums the bytes of a
-- native MemorySegment. The listing is not part of the project: --define reference=FOLDER finds it.
local folder = nmr.defines.reference
if not (folder and nmr.exists(folder .. "/segment-loop.txt")) then
  skip("needs --define reference=FOLDER, a folder that holds segment-loop.txt")
end

local access = nmr.load(folder .. "/segment-loop.txt")
local dead = nmr.dead
local DO_ACCESS = "TestHandshake$SegmentAccessor::doAccess"
local FOUR_BYTES = { 1, 2, -1, -128 }

-- A receiver whose open, shared segment holds these bytes. `changes` replaces the segment's fields.
local function accessor(bytes, changes)
  local segment = nmr.object("NativeMemorySegmentImpl", {
    length = #bytes,
    min = nmr.native("byte", bytes),
    scope = { state = 0, ["@20"] = nmr.null },
  })
  for name, value in pairs(changes or {}) do
    segment[name] = value
  end
  return { segment = segment }
end

local function trapped(reason, frame)
  frame.method = DO_ACCESS
  return {
    outcome = "trap",
    trap = { reason = reason, action = "maybe_recompile", frames = { frame } },
  }
end

local function loads_of(run, place)
  local offsets = {}
  for _, load in ipairs(run:events("load")) do
    if load.subject == place then
      table.insert(offsets, load.offset)
    end
  end
  return offsets
end

test("the text is rebuilt to 139 instructions at their own addresses", function()
  expect(access, { method = DO_ACCESS, address = 0x7fc918a257c0, size = 480 })
  expect(access:listing(), nmr.length(139))
end)

test("each byte costs one poll and 13 instructions", function()
  for _, count in ipairs { 1, 2, 4, 1000 } do
    local run = access:run(accessor({}, { length = count, min = nmr.native("byte", count) }))
    expect(run, { outcome = "return", loop_polls = count, instructions = 55 + 13 * count })
    expect(run:visits("B8"), count)
  end
end)

test("the debug info shows the running sum and index at each poll", function()
  local locals = {}
  for i, poll in ipairs(access:run(accessor(FOUR_BYTES)):polls()) do
    locals[i] = poll.frames[1].locals
  end
  expect(locals, { { "this", 1, 1 }, { "this", 3, 2 }, { "this", 2, 3 }, { "this", -126, 4 } })
end)

test("an empty or negative length returns without a look at the scope", function()
  for _, length in ipairs { 0, -1, math.mininteger } do
    local run = access:run(accessor(FOUR_BYTES, { length = length }))
    expect(run, { outcome = "return", instructions = 30, loop_polls = 0 })
    expect(loads_of(run, "this.segment.length"), { 0x4d })
    expect(loads_of(run, "this.segment.scope"), {})
  end
end)

test("a null segment faults, and the fault becomes a null check", function()
  local run = access:run { segment = nmr.null }
  expect(run.fault, { offset = 0x30, dispatched = true })
  expect(run, trapped("null_check", { bci = 10, stack = { dead, dead, "null" } }))
end)

test("a segment of another class fails the class check", function()
  expect(access:run { segment = nmr.object("HeapMemorySegmentImpl") }, trapped("class_check", {
    bci = 10,
    locals = { "this", 0, 0 },
    stack = { "0L", dead, "this.segment" },
  }))
end)

test("a missing, owned or closed scope fails the one loop predicate", function()
  for _, scope in ipairs {
    nmr.null,
    { state = 0, ["@20"] = nmr.object("Thread") },
    { state = -1, ["@20"] = nmr.null },
  } do
    expect(access:run(accessor(FOUR_BYTES, { scope = scope })),
      trapped("predicate", { bci = 16, locals = { "this", 0, 0 }, stack = { -1 } }))
  end
end)

test("the int index wraps in a segment of 2^31 bytes, and fails the range check", function()
  local size = 1 << 31
  local run = access
    :at_pc(0x90, nmr.set_register("r9", 0x7ffffffe))
    :run(accessor({}, { length = size, min = "native byte[2147483648]{[2147483647]=5}" }))
  expect(run, { loop_polls = 2, trap = { reason = "range_check", action = "make_not_entrant" } })
  expect(run.trap.frames, nmr.length(10))
  expect(run.trap.frames[1], {
    method = "jdk.internal.foreign.AbstractMemorySegmentImpl::checkBounds",
    bci = 16,
    stack = { "-2147483648L", dead, size, dead, "this.segment" },
  })
  expect(run.trap.frames[10],
    { method = DO_ACCESS, bci = 29, locals = { "this", dead, -size }, stack = { 5 } })
end)

test("an armed loop poll stops at a safepoint with the next trip's state", function()
  local run = access:at_poll(3, nmr.arm()):run(accessor(FOUR_BYTES))
  expect(run:events("safepoint"), { {
    offset = 0xaf,
    frames = { { bci = 39, reexecute = true, locals = { "this", 2, 3 } } },
    oop_map = { "r10", "rbp" },
  } })
  expect(run.outcome, "return")
end)

test("an armed return poll saves its pc and leaves with the frame popped", function()
  local entry_rsp, stub_rsp
  local run = access
    :at_pc(0x10, function(live) entry_rsp = live:register("rsp") end)
    :at_return_poll(nmr.arm())
    :at_pc(0x1a4, function(live) stub_rsp = live:register("rsp") end)
    :run(accessor(FOUR_BYTES))
  expect(stub_rsp, entry_rsp)
  expect(run:events("store", "safepoint"), nmr.contains(
    { space = "thread", bits = tonumber(access.address) + 0xbe },
    { kind = "safepoint", at_return = true }))
  expect(run, { outcome = "return", safepoints = 1 })
end)

test("an armed entry barrier calls its stub and then enters the body", function()
  local run = access:with { entry_barrier_armed = true }:run(accessor(FOUR_BYTES))
  expect(run:events("stub", "step"),
    nmr.contains({ kind = "stub", offset = 0x1ba }, { offset = 0x1bf }, { offset = 0x2a }))
  expect(run, { outcome = "return", loop_polls = 4 })
end)

test("an inline cache miss leaves before there is a frame", function()
  local run = access:with { entry = "ic_miss" }:run(accessor(FOUR_BYTES))
  expect(run, { outcome = "ic_miss", instructions = 3 })
  expect(run:events("store"), {})
  expect(access:with { entry = "unverified" }:run(accessor(FOUR_BYTES)).outcome, "return")
end)

local closed = access:at_poll(2, nmr.arm(), nmr.set("this.segment.scope.state", -1))

test("the loop does not notice a scope that is closed under it", function()
  local run = closed:run(accessor(FOUR_BYTES))
  expect(run, { outcome = "return", loop_polls = 4 })
  expect(run:get("this.segment.scope.state"), -1)
  expect(loads_of(run, "this.segment.scope.state"), { 0x60 })
end)

test("so it reads memory that the close has freed", function()
  local run = closed:at_poll(2, nmr.free("this.segment.min")):run(accessor(FOUR_BYTES))
  expect(run, { outcome = "fault", fault = { offset = 0xa8 }, loop_polls = 2 })
  expect(run.findings, { { rule = "bounds", grade = "proved", message = nmr.matches("free") } })
end)

test("unless the close deoptimises the frame", function()
  local run = closed
    :at_poll(2, nmr.free("this.segment.min"), nmr.deoptimize())
    :run(accessor(FOUR_BYTES))
  expect(run.trap, { requested = true, frames = { { bci = 39, locals = { "this", 3, 2 } } } })
end)
