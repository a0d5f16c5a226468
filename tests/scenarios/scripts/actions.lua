-- Acting during a run, and mocking calls. The answers follow from the Java sources.
local helpers = nmr.include("helpers.lua")
local subject, fails, is_error = helpers.subject, helpers.fails, helpers.is_error

local gcd = helpers.example("numbers.txt", "Numbers::gcd")
local third = subject("third")
local total = subject("total")

test("arming takes the chosen polls and no others", function()
  local function taken(method)
    return method:run(1071, 462):events("safepoint")
  end
  expect(taken(gcd), {})
  expect(taken(gcd:at_poll(2, nmr.arm())), { { nth = 2 } })
  expect(taken(gcd:at_poll("every", nmr.arm())), { { nth = 1 }, { nth = 2 }, { nth = 3 } })
  expect(taken(gcd:at_return_poll(nmr.arm())), { { at_return = true } })
  expect(taken(gcd:with { polls_armed = true }), nmr.length(4))
end)

test("a function reads registers at each poll, and is not called again for events", function()
  local remainders = {}
  local run = gcd:at_poll("every", function(live, poll)
    table.insert(remainders, live:register("edx"))
    expect(poll.nth, #remainders)
  end):run(1071, 462)
  expect(run:polls(), nmr.length(3))
  expect(remainders, { 147, 21, 0 })
end)

test("a register can be set at an offset, an address or a block", function()
  local entry = gcd:listing()[1]
  for _, pc in ipairs { 0, "+0x0", gcd.address, entry.block } do
    expect(gcd:at_pc(pc, nmr.set_register("esi", 77)):run(1071, 462).value, 77)
  end
end)

test("a pc acts at its first visit, its nth or every one", function()
  local poll = gcd:run(1071, 462):polls()[1].offset
  local function visits(...)
    local seen, arguments = {}, { ... }
    table.insert(arguments, function(_, step)
      table.insert(seen, step.nth)
    end)
    gcd:at_pc(poll, table.unpack(arguments)):run(1071, 462)
    return seen
  end
  expect({ visits(), visits(2), visits("every") }, { { 1 }, { 2 }, { 1, 2, 3 } })
end)

test("a field can be set to an object that the run has already", function()
  local last = { value = 7 }
  local first = { value = 1, next = { next = last } }
  expect(third:at_pc(0, nmr.set("arg0.next.next", first)):run(first).value, 1)
  local relink = third:at_pc(0, function(live)
    expect(live:get("arg0.next.next.value"), 7)
    live:set("arg0.next.next", first)
  end)
  is_error("nmr.shared", relink.run, relink, first)
  expect(relink:run(nmr.shared(first)).value, 1)
end)

test("a subscription may see nothing, but an action's moment must come", function()
  expect(gcd:on("allocation", error):run(4, 2).value, 2)
  local late = gcd:at_poll(4, nmr.arm())
  fails("loop poll 4 never came", late.run, late, 1071, 462)
  local never = gcd:at_poll("every", nmr.arm())
  fails("a loop poll never came", never.run, never, 5, 0)
end)

test("a wrong moment or action is an error", function()
  is_error("no instruction", gcd.at_pc, gcd, 1, nmr.arm())
  is_error("an integer from 1", gcd.at_poll, gcd, 0, nmr.arm())
  is_error("expected an action", gcd.at_poll, gcd, 1, "arm")
  is_error("expected an action", gcd.at_poll, gcd, 1)
  is_error("a place and a value", nmr.set, "this.x")
  local wrong = gcd:at_poll(1, nmr.set_register("r99", 1))
  is_error("r99", wrong.run, wrong, 4, 2)
end)

test("whatever a function raises ends the run, and the method can run again", function()
  local function raising(body)
    local method = gcd:at_poll(1, body)
    return method.run, method, 4, 2
  end
  fails("expected 2, got 1", raising(function()
    expect(1, 2)
  end))
  is_error("running already", raising(function()
    gcd:run(1, 1)
  end))
  is_error("yield", coroutine.wrap(function(run, ...)
    run(...)
  end), raising(coroutine.yield))
  expect(gcd:run(4, 2).value, 2)
end)

test("a run cannot be reached after its function has returned", function()
  local kept
  gcd:at_poll(1, function(live)
    kept = live
  end):run(4, 2)
  is_error("this run is over", kept.arm, kept)
end)

test("a call without a mock stops the run by name", function()
  expect(total:run(1, 2), { outcome = "unsupported", message = nmr.matches("price") })
end)

test("a mock gives its answers in turn, and then repeats the last", function()
  expect(total:mock("price", 3):run(1, 2).value, 303)
  expect(total:mock("Subjects::price", 3, 4):run(1, 2).value, 304)
end)

test("a mock goes by the call's offset too, and the latest that fits is used", function()
  local mocked = total:mock("*", 3)
  local second = mocked:run(1, 2):events("call")[2]
  expect(mocked:mock(second.offset, 9):run(1, 2).value, 309)
  expect(mocked:mock("Subjects::cost", 9):run(1, 2).value, 303)
end)

test("a mock can be a function of the call's arguments", function()
  local run = total:mock("*", function(live)
    return 2 * tonumber(live:arguments("(I)I")[1])
  end):run(1, 2)
  expect(run.value, 204)
end)

test("a mock can throw", function()
  local run = total:mock("*", 1, nmr.throw("java.lang.IllegalStateException")):run(1, 2)
  expect(run, { outcome = "throw", exception = "java.lang.IllegalStateException" })
end)

test("a frame can be deoptimised during a call", function()
  local run = total:mock("*", 1):at_call(2, nmr.deoptimize()):run(1, 2)
  expect(run.trap, { requested = true, frames = { { method = "Subjects::total", bci = 8 } } })
end)
