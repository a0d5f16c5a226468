-- A first scenario. Run it with `nmreplay test numbers.lua`. JDK 17 printed the dump:
--
--   javac -d classes Numbers.java
--   java -cp classes -Xbatch -XX:-TieredCompilation -XX:+UseG1GC \
--       -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:CompileCommand=quiet \
--       -XX:CompileCommand='dontinline,Numbers::*' -XX:CompileCommand=print,Numbers::gcd \
--       -XX:CompileCommand=print,Numbers::sum Numbers > dumps/numbers.txt
local gcd = nmr.load("dumps/numbers.txt", { method = "Numbers::gcd" })
local sum = nmr.load("dumps/numbers.txt", { method = "Numbers::sum" })

test("gcd divides out the common factor", function()
  local run = gcd:run("1071", "462")
  expect(run.outcome, "return")
  expect(run.value, "21")
end)

test("gcd polls once for each division", function()
  expect(gcd:run(1071, 462).loop_polls, 3)
  expect(gcd:run(5, 0), { value = 5, loop_polls = 0 })
end)

test("gcd survives the one division that overflows", function()
  expect(gcd:run(-2147483648, -1).value, -1)
end)

test("sum is right at every length that unrolling tells apart", function()
  local values, total = nmr.array("int", {}), 0
  for count = 1, 20 do
    values[count] = math.random(-1000, 1000)
    total = total + values[count]
    expect(sum:run(values, count).value, total, "the sum of " .. count)
  end
end)

test("sum traps before its loop when the count is too large", function()
  local run = sum:run("int[]{1, 2, 3}", 4)
  expect(run.trap, { reason = "predicate", frames = { { method = "Numbers::sum", line = 14 } } })
end)

test("sum faults on a null array, and takes the same trap", function()
  expect(sum:run(nmr.null, 1), { fault = { dispatched = true }, trap = { reason = "predicate" } })
end)
