-- How code is entered and calls out on Windows, under Graal and under Valhalla.
local function listing(method)
  return nmr.load("conventions.txt", { method = method })
end

test("a short stack bang shows Windows, where the sixth argument is in rcx", function()
  expect(listing("Windows::seventh"):run(1, 2, 3, 4, 5, 6, 70).value, (70 - 1) * 6)
end)

test("a Windows leaf takes rcx and rdx, and preserves rsi and xmm6", function()
  expect(listing("Windows::remainder"):run(47, 10, 0.5).value, 47 % 10 + 47 + 0.5)
end)

test("a trap's request in edx shows Windows", function()
  expect(listing("Windows::trap"):run().trap, { reason = "range_check", request = -28 })
end)

test("Graal leaves a trap's request in the thread", function()
  local first = listing("Graal::first")
  expect(first:run("{5}").value, "5")
  expect(first:run("{}").trap,
    { reason = "range_check", action = "reinterpret", frames = { { bci = 2 } } })
end)

test("an access that Graal gave an oop map deoptimises on null", function()
  expect(listing("Graal::first"):run("null").trap,
    { reason = "null_check", frames = { { bci = 0 } } })
end)

test("Graal has a stub make an exception, and another pass it to the caller", function()
  expect(listing("Graal::fail"):run().exception, "java.lang.NullPointerException")
end)

test("Valhalla's code is entered where it takes a value object whole", function()
  expect(listing("Valhalla::sum"):run("{@12=40, @16=2}").value, "42")
end)
