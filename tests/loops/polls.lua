-- The poll rule on a real miscompilation, whose post loop does all the work when base + i wraps.
local MAX = 2147483647

local function hash(dump, vm, count)
  return nmr.load("JDK-8381505/" .. dump .. ".txt", { vm = vm }):run(count, MAX, MAX)
end

test("proves JDK-8381505 at the back edge of its post loop", function()
  local run = hash("bad", { gc = "g1" }, 3000000)
  expect(run.findings, { { rule = "poll", grade = "proved", offset = 0x1e1 } })
  expect(run.loops, {
    { part = "pre", trips = 1 },
    { part = "strip", trips = 0 },
    { part = "main", trips = 0 },
    { part = "post", trips = 2999999 },
  })
  expect(run.longest_stretch, { back_edges = 2999998 })
end)

test("is quiet on the good compile, whose strips have 1000 trips", function()
  local run = hash("good", { gc = "g1" }, 3000000)
  expect(run.findings, {})
  expect(run.longest_stretch, { back_edges = 999 })
end)

test("is quiet on a post loop that is short", function()
  expect(hash("bad", { gc = "g1" }, 500).findings, {})
end)

test("only suspects it while the collector is unknown", function()
  expect(hash("bad", {}, 10000).findings, { { rule = "poll", grade = "suspect" } })
end)

test("asks no poll of a counted loop where the JVM does not", function()
  expect(hash("bad", { gc = "parallel" }, 10000).findings, {})
  expect(hash("bad", { gc = "g1", jdk = "8" }, 10000).findings, {})
  expect(hash("bad", { gc = "g1", strip_mining = "0" }, 10000).findings, {})
end)

test("holds a strip to the length that is pinned", function()
  expect(hash("good", { strip_mining = "100" }, 10000).findings,
    { { rule = "poll", grade = "proved", offset = 0x144 } })
end)
