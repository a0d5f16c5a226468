-- Loading methods, running them, and reading the results. The answers follow from Subjects.java.
local helpers = nmr.include("helpers.lua")
local subject, is_error = helpers.subject, helpers.is_error

local gcd = helpers.example("numbers.txt", "Numbers::gcd")
local NEXT = "@16" -- the dump of `link` does not name the field at its store

test("a method is chosen by name, id or index, and describes itself", function()
  local total = subject("total")
  expect(total, { method = "Subjects::total", compiler = "c2", signature = "(II)I", osr = false })
  expect(nmr.load("../subjects.txt", { id = total.id }).method, "Subjects::total")
  expect(nmr.load("../subjects.txt", { index = total.index }).method, "Subjects::total")
  expect(total:listing()[1], { offset = 0, text = nmr.matches("^mov") })
end)

test("settings can be pinned as a table or as a list", function()
  expect(subject("count", { vm = { jdk = 21 } }):settings().jdk, 21)
  expect(subject("count", { vm = { "jdk=25" } }):settings().jdk, 25)
end)

test("arguments can be literals, numbers and booleans", function()
  expect(gcd:run("1071", 462).value, "21")
  expect(subject("successor"):run(math.maxinteger).value, "-9223372036854775808L")
  expect(subject("choose"):run(true, 0.1, 2).value, "0.1")
  expect(subject("choose"):run(false, 0.1, 2).value, "2.0")
end)

test("a table that is passed twice is one object", function()
  local same, node = subject("same"), {}
  expect(same:run(node, node).value, true)
  expect(same:run(node, {}).value, false)
end)

test("a cycle is followed round", function()
  local first = { value = 1 }
  first.next = { value = 2, next = first }
  expect(subject("third"):run(first).value, 1)
end)

test("the heap can be read after the run", function()
  local run = subject("link"):run({ [NEXT] = nmr.null }, { ["@12"] = 9 })
  expect(run:get("arg0.@16.@12"), 9)
  expect(subject("make"):run(5):get("result.@12"), 5)
  is_error("nxet", run.get, run, "arg0.nxet")
end)

test("statics can be given and read", function()
  local run = subject("count"):with { statics = { ["Subjects.counter"] = 40 } }:run(2)
  expect(run.value, 42)
  expect(run:get("Subjects.counter"), 42)
end)

test("the seed decides what is invented", function()
  local function invented(seed)
    return nmr.literal(nmr.array("int", gcd:with { seed = seed }:run().args))
  end
  expect(invented(1), invented(1))
  expect({ invented(2), invented(3), invented(4) }, nmr.contains(nmr.is_not(invented(1))))
end)

test("a run ends at its budget", function()
  expect(gcd:with { max_instructions = 5 }:run(1071, 462), { outcome = "limit", instructions = 5 })
end)

test("the runtime's state takes the slow paths", function()
  local make = subject("make")
  expect(make:run(1):events("allocation"), { { slow = false } })
  expect(make:with { tlab_full = true }:run(1):events("allocation"), { { slow = true } })
  local marking = subject("link"):with { marking = true }
  expect(marking:run({ [NEXT] = {} }, {}):events("store"), nmr.contains { space = "queue" })
  expect(marking:with { satb_queue_full = true }:run({ [NEXT] = {} }, {}):events("stub"),
    nmr.length(nmr.at_least(1)))
end)

test("blocks, polls and events tell the way that a run took", function()
  local run = gcd:run(1071, 462) -- three divisions
  local polls = run:polls()
  expect(polls, { { nth = 1 }, { nth = 2 }, { nth = 3, frames = { { bci = 12, line = 8 } } } })
  expect(run:events("poll", "return"), { [4] = { at_return = true }, [5] = { value = 21 } })
  expect(#run:events("step"), run.instructions)
  local visits = 0
  for _, block in ipairs(run.blocks) do
    visits = visits + run:visits(block.name)
  end
  expect(#run:path(), visits)
end)

test("a key that does not apply is nil", function()
  local run = gcd:run(4, 2)
  expect({ run.trap, run.exception, run.fault, run.message }, {})
  expect(gcd:run(4, 2):polls()[1].frames[1].locals, nil)
end)

test("a mistyped key, option or name is an error", function()
  local run = gcd:run(4, 2)
  is_error('no key "trapp"', expect, run, { trapp = nmr.dead })
  is_error('no key "cuont"', expect, run.blocks[1], { cuont = nmr.anything })
  is_error('no key "nht"', expect, run:polls()[1], { nht = nmr.dead })
  is_error('no option "metod"', nmr.load, "../subjects.txt", { metod = "total" })
  is_error('no option "sead"', gcd.with, gcd, { sead = 1 })
  is_error("must be one of", gcd.with, gcd, { entry = "side" })
  is_error("must be a boolean", gcd.with, gcd, { marking = "false" })
  is_error('no event "pol"', run.events, run, "pol")
  is_error('no block "B99"', run.visits, run, "B99")
  is_error("with a colon", gcd.run, 4, 2)
end)

test("bad arguments are errors", function()
  is_error("12x", gcd.run, gcd, "12x", 1)
  is_error("argument", gcd.run, gcd, 1, 2, 3)
  is_error("write nmr.null", gcd.run, gcd, 1, nil)
end)
