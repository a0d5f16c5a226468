-- Entering a loop with the locals of one iteration must give the result of the whole method.
local dump = nmr.defines.work .. "/dump.txt"
local cases = nmr.include(nmr.defines.work .. "/cases.lua")

-- The last OSR compile of each: C2's first has not seen the loop end, and traps there.
local compiled = { c1 = {}, c2 = {} }
for index = 0, math.maxinteger do
  local found, method = pcall(nmr.load, dump, { index = index })
  if not found then
    break
  elseif method.osr then
    compiled[method.compiler][method.method] = method
  end
end

local function invented(run, what)
  for _, invention in ipairs(run.invented) do
    if invention.what == what then
      return invention.value
    end
  end
end

local function refusal(method, ...)
  local ran, problem = pcall(method.run, method, ...)
  expect(ran, false)
  return tostring(problem)
end

for _, compiler in ipairs { "c1", "c2" } do
  local methods = compiled[compiler]
  local sum, count_down = methods["Loops::sum"], methods["Loops::countDown"]

  for number, case in ipairs(cases) do
    test(string.format("%s finishes %s midway (%d)", compiler, case.method, number), function()
      local run = methods[case.method]:run(table.unpack(case.locals))
      expect(run, { outcome = "return", value = case.result }, run.message)
      expect(invented(run, "max_locals"), nil)
    end)
  end

  test(compiler .. " takes locals by slot, and an int for a long", function()
    expect(sum:with { locals = { [0] = 3, [1] = 2, [2] = 2 } }:run().value, 2 * 31 + 2)
    expect(sum:with { locals = { [1] = 5 } }:run(3, 2, 2).value, 5 * 31 + 2)
    expect(methods["Loops::wide"]:run("?", 0, 40, 2, 0).value, "42L")
  end)

  test(compiler .. " lists the locals that it invents, and the max_locals assumed", function()
    local run = sum:run(3)
    expect(invented(run, "max_locals"), "3")
    expect(invented(run, "local0"), nil)
    expect(invented(run, "local1"), run.args[2])
  end)

  test(compiler .. " obeys a max_locals that is given", function()
    local run = count_down:with { max_locals = 3, locals = { [1] = 2 } }:run("?", "?", 1)
    expect(run.value, 2 * 33 + 1)
    expect(run.case, { args = { "?", "2", "1" }, max_locals = 3 })
    expect(refusal(sum:with { max_locals = 2 }), nmr.matches("max_locals cannot be 2"))
  end)

  test(compiler .. " refuses values that contradict the code", function()
    expect(refusal(sum, 3, "1.5", 0), nmr.matches("slot 1"))
    expect(refusal(sum, 3, 0, "{}"), nmr.matches("slot 2"))
    expect(refusal(methods["Loops::wide"]:with { max_locals = 8, locals = { [4] = 1 } }),
      nmr.matches("second half"))
    expect(refusal(methods["Loops::locked"]:with { max_locals = 9 }), nmr.matches("monitor"))
  end)
end
