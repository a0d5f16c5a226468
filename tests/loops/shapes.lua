-- Real compiles of Shapes.java. The results are the interpreter's, and the trips the source's.
local work, size = nmr.defines.work, tonumber(nmr.defines.size)
local answers = nmr.include(work .. "/answers.lua")

local NAMES = {
  "counted", "downwards", "untilEqual", "unsigned", "charCounter", "shortCounter", "maskedCounter",
  "longCounter", "variableStride", "hugeStride", "shortNest", "earlyExit", "collatz", "vectors",
}

local function load(dump, name, gc)
  return nmr.load(work .. "/" .. dump .. ".txt", { method = "Shapes::" .. name, vm = { gc = gc } })
end

for dump, gc in pairs { c1 = "serial", g1 = "g1", serial = "serial" } do
  for _, name in ipairs(NAMES) do
    test(dump .. ": " .. name .. " polls as it should", function()
      local run = load(dump, name, gc):run(size)
      expect(run.value, answers[name])
      expect(run.findings, {})
    end)
  end

  test(dump .. ": the parts of a loop add up to its iterations, less any peeled one", function()
    local iterations = 0
    for _, loop in ipairs(load(dump, "counted", gc):run(size).loops) do
      iterations = iterations + loop.trips * loop.stride
    end
    expect(iterations, nmr.between(size - 1, size + 1))
  end)
end

test("a vectorised loop has pre, main and post parts, and a strip loop under G1", function()
  expect(load("g1", "vectors", "g1"):run(size).loops, nmr.contains(
    { part = "pre", stride = 1 },
    { part = "strip", has_poll = true },
    { part = "main", stride = nmr.at_least(16), has_poll = false },
    { part = "post", stride = 1 }))
end)

test("Serial's counted loop would break G1's bound", function()
  expect(load("serial", "counted", "g1"):run(1000000).findings,
    { { rule = "poll", grade = "proved" } })
end)
