-- The rules bounds, null, frame and annotation, on listings with one fault each and their twins.
local function listing(method)
  return nmr.load("seeded.txt", { method = method })
end

local function finds(run, rule, offset, pattern)
  expect(run.findings,
    { { rule = rule, grade = "proved", offset = offset, message = nmr.matches(pattern) } })
end

local function suspects(run, rule, doubt)
  expect(run.findings, { { rule = rule, grade = "suspect", doubt = nmr.matches(doubt) } })
end

local THREE = "int[]{1, 2, 3}"

test("a range check that is right keeps every index inside", function()
  for index = -2, 5 do
    expect(listing("Bounds::checked"):run(THREE, index), nmr.holds("bounds"))
  end
end)

test("one element too far is found, in the padding as well as past it", function()
  finds(listing("Bounds::widened"):run(THREE, 3), "bounds", 0xa, "read of int%[3%] at index 3")
  finds(listing("Bounds::widened"):run("int[4]", 4), "bounds", 0xa, "int%[4%] at index 4 %(arg0")
  finds(listing("Bounds::store"):run(THREE, 3), "bounds", 0xa, "write of int%[3%] at index 3")
end)

test("an index of -1 is found, though it only reads the length", function()
  finds(listing("Bounds::signed"):run(THREE, -1), "bounds", 0xa, "at index %-1 ")
end)

test("a vector is judged by its last lane, and a masked one by the lanes that it keeps", function()
  expect(listing("Bounds::vector"):run("int[7]", 3), nmr.holds("bounds"))
  finds(listing("Bounds::vector"):run("int[7]", 4), "bounds", 7, "int%[7%] at index 7")
  expect(listing("Bounds::masked"):run(THREE, 7), nmr.holds("bounds"))
  finds(listing("Bounds::masked"):run(THREE, 15), "bounds", 4, "int%[3%] at index 3")
end)

test("reading a whole word, or scanning past a short string, is legal", function()
  expect(listing("Bounds::word"):run("byte[3]"), nmr.holds("bounds"))
  expect(listing("Bounds::scan"):run("byte[]{1, 2, 3}"), nmr.holds("bounds"))
end)

test("an allocation may clear the padding, but no element goes there", function()
  expect(listing("Bounds::fresh"):run(2), nmr.holds("bounds"))
  expect(listing("Bounds::fresh"):run(3), nmr.finding("bounds"))
end)

test("a mock demotes only a finding that depends on its result", function()
  suspects(listing("Bounds::mocked"):mock("index", 3):run(THREE), "bounds", "result of index")
  expect(listing("Bounds::afterCall"):mock("log"):run(THREE), nmr.finding("bounds"))
end)

test("a byte that no boolean could hold is a guess", function()
  suspects(listing("Bounds::flagged"):run("int[2]", "{@12=2}"), "bounds", "boolean")
  expect(listing("Bounds::flagged"):run("int[1]", "{@12=1}"), nmr.finding("bounds"))
end)

test("Unsafe and the unchecked intrinsics rest on the library's invariants", function()
  suspects(listing("Bounds::unsafe"):run(THREE, 28), "bounds", "invariants")
  suspects(listing("StringUTF16::getChar"):run("byte[2]", 9), "bounds", "invariants")
end)

test("a forced register, or a start inside the code, is a guess", function()
  local checked = listing("Bounds::checked")
  suspects(checked:at_pc(7, nmr.set_register("edx", 3)):run(THREE, 0), "bounds", "forced")
  suspects(checked:with { from = "+0x7", registers = { rsi = THREE, rdx = 3 } }:run(), "bounds",
    "reaches")
end)

test("native memory is bounded only where it is given", function()
  local read = listing("Bounds::offHeap")
  expect(read:run("native byte[4]", 3), nmr.holds("bounds"))
  suspects(read:run("native byte[4]", 4), "bounds", "size of arg0")
  expect(read:run("?", 5000), { findings = {}, rules = { bounds = "unchecked" } })
end)

test("a null access needs an entry in a table that is complete", function()
  expect(listing("Nulls::listed"):run(nmr.null), nmr.holds("null"))
  finds(listing("Nulls::unlisted"):run(THREE, nmr.null), "null", 3, "arg1, which is null")
  expect(listing("Nulls::partial"):run(THREE, nmr.null),
    { findings = {}, rules = { null = "unchecked" } })
end)

test("no entry covers an access past the first page", function()
  finds(listing("Nulls::far"):run(nmr.null), "null", 0, "beyond the page")
end)

test("a virtual call checks its own receiver, and a bound one does not", function()
  expect(listing("Nulls::virtual"):mock("run"):run(nmr.null),
    nmr.all_of({ exception = "java.lang.NullPointerException" }, nmr.holds("null")))
  expect(listing("Nulls::bound"):mock("run"):run("{}"), nmr.holds("null"))
  finds(listing("Nulls::bound"):mock("run"):run(nmr.null), "null", 5, "run is called on arg0")
end)

local function frame(name, ...)
  return listing("Frames::" .. name):mock("other", 1):run(...)
end

test("saving or overwriting a dead register is no use of it", function()
  expect(frame("sound", 2), nmr.all_of({ value = 3 }, nmr.holds("frame")))
end)

test("a value does not survive a call in a register, nor in a later copy of it", function()
  finds(frame("clobbered", 2), "frame", 0xe, "rcx is used.* call of other at %+0x7")
  finds(frame("clobberedDouble", 2.5), "frame", 0xe, "xmm3 is used")
end)

test("a call needs the whole frame and no more, aligned", function()
  finds(frame("misaligned"), "frame", 5, "multiple of 16")
  finds(frame("grown"), "frame", 7, "off by %-16 bytes")
end)

test("a return gives the caller back its stack, its rbp and its thread", function()
  finds(frame("unbalanced"), "frame", 0xa, "off by %-8 bytes")
  finds(frame("lostRbp"), "frame", 0xb, "rbp no longer")
  finds(frame("lostThread"), "frame", 3, "r15 no longer")
  finds(frame("smashed", 1), "frame", 5, "return address")
end)

test("a halt is a finding once it is reached, unless a mock returned to it", function()
  expect(listing("Notes::halts"):run(1), nmr.holds("annotation"))
  finds(listing("Notes::halts"):run(-1), "annotation", 7, "ShouldNotReachHere")
  suspects(listing("Notes::afterThrower"):mock("fail"):run(), "annotation", "fail returns")
end)

test("rules can be chosen and left out", function()
  local widened = listing("Bounds::widened")
  expect(widened:with { skip_rules = "bounds" }:run(THREE, 3).rules,
    { bounds = "off", frame = "held" })
  expect(widened:with { rules = { "null", "frame" } }:run(THREE, 3).findings, {})
end)
