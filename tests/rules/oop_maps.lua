-- The oop-map rule and the moving collector, on listings with one fault each.
local VM = { oop_shift = "3", oop_base = "0", compressed_class_pointers = "true" }
local NUMBERS, OTHERS = "int[]{1, 2, 3}", "int[]{7}"

local function listing(name)
  return nmr.load("oop_maps.txt", { method = "Maps::" .. name, vm = VM })
    :with { rules = "oop-map" }
end

local function moving(name)
  return listing(name):with { gc_at_polls = true }
end

local function proves(run, pattern)
  expect(run.findings, { { rule = "oop-map", grade = "proved", message = nmr.matches(pattern) } })
end

test("a derived pointer moves with its base, at every poll", function()
  expect(moving("walk"):run(NUMBERS, OTHERS),
    { outcome = "return", value = "6", safepoints = 3, findings = {}, args = { NUMBERS, OTHERS } })
end)

test("a derived pointer that the map omits is proved, though nothing moves", function()
  local run = listing("noDerived"):run(NUMBERS, OTHERS)
  expect(run.value, "6")
  proves(run, "rbx holds a pointer into arg0.*accesses memory through it at %+0xe")
end)

test("once objects move, the omitted pointer leads to the old copy", function()
  local run = moving("noDerived"):run(NUMBERS, OTHERS)
  expect(run, { outcome = "fault", message = nmr.matches("old copy of arg0.*safepoint at %+0x1b") })
  proves(run, "rbx")
end)

test("the gc action moves objects at one safepoint alone", function()
  expect(listing("walk"):at_poll(2, nmr.gc()):run(NUMBERS, OTHERS), { value = "6", safepoints = 1 })
  local faulty = listing("noDerived"):with { rules = false }
  expect(faulty:at_poll(2, nmr.gc()):run(NUMBERS, OTHERS), { outcome = "fault", loop_polls = 2 })
  expect(faulty:at_poll(3, nmr.gc()):run(NUMBERS, OTHERS), { value = "6" })
  expect(faulty:at_poll(1, function(live) live:gc() end):run(NUMBERS, OTHERS),
    { outcome = "fault", loop_polls = 1 })
end)

test("a derived pointer whose base is not listed is not updated", function()
  proves(listing("noBase"):run(NUMBERS, OTHERS), "rbx holds a pointer into arg0")
end)

test("a derived pointer with another object as its base is proved", function()
  proves(listing("wrongBase"):run(NUMBERS, OTHERS), "into arg0.*from rdx, which holds arg1")
end)

test("a derived pointer that is listed as an oop is proved", function()
  proves(listing("derivedAsOop"):run(NUMBERS, OTHERS), "rbx as an oop.*a pointer into arg0")
end)

test("a narrow oop is updated as one, and must be listed as one", function()
  expect(moving("narrow"):run("{@12={@12=5}}"), { value = "5", findings = {} })
  proves(listing("wrongWidth"):run("{@12={@12=5}}"), "rbx as an oop.*a narrow oop for arg0.@12")
end)

test("a stale copy that is only tested for null, or shifted and dropped, is no fault", function()
  expect(moving("harmless"):run("{}"), { value = "1", findings = {} })
end)

test("a use on a path that the run does not take is found", function()
  local run = moving("rarePath"):run("{}", 0)
  expect(run, { outcome = "return", value = "0" })
  proves(run, "%[0%] holds arg0")
end)

test("a compare with another reference is a use", function()
  proves(listing("compared"):run("{}", "{}"), "rsi holds arg0.*compares it")
end)

test("a value that only its origin shows to be a reference is found", function()
  proves(listing("copy"):run("{@12={}}"), "rbx holds arg0.@12.*stores it")
end)

test("a number is not taken for the reference that has the same bits", function()
  for bits = 22, 26 do
    for _, name in ipairs { "copy", "copyFirst" } do
      local number = tostring(1 << bits)
      local run = moving(name):run("{@12=" .. number .. "}")
      expect(run.findings, {})
      expect(run:get("arg0.@16"), number)
    end
  end
end)

test("a reference that was copied to a field of no known type follows its object", function()
  expect(moving("copyFirst"):run("{@12={@12=5}}"):get("arg0.@16.@12"), "5")
end)

test("a load that floats above its class check puts a number in the map", function()
  local early = listing("earlyLoad")
  proves(early:run("int[]{12345}"), "rbx, which holds 0x3039 from arg0%[0%]: neither null nor")
  expect(early:run("Object[]{{}}").findings, {})
end)

test("a loop poll with no map is proved", function()
  proves(listing("noMap"):run(), "the loop poll has no oop map")
end)

test("a long loop over a large array ends in good time, and says what it left out", function()
  local run = moving("spin"):run("Object[1000000]{\"first\"}", 200000)
  expect(run, { outcome = "return", value = '"first"', loop_polls = 200000, findings = {} })
  expect(run.unchecked, { { text = nmr.matches("too long") } })
end)

test("objects go round their space many times and stay whole", function()
  expect(moving("spin"):run("Object[]{{@12=1}, null}", 3000),
    { value = "{@12=1}", findings = {}, unchecked = {} })
end)
