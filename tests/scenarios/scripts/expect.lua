-- What `expect` lets pass, and what it does not.
local helpers = nmr.include("helpers.lua")
local differs, fails, is_error = helpers.differs, helpers.fails, helpers.is_error

test("a number meets the literal of the same value, of any type", function()
  for _, literal in ipairs { "21", "21L", "0x15", "21.0", "21.0f" } do
    expect(literal, 21)
    expect(21, literal)
    differs(literal, 22)
  end
  expect("'a'", 97)
  expect("0x7fc918a257f0", 0x7fc918a257f0)
  expect("9007199254740993L", 9007199254740993)
  differs("9007199254740993L", 9007199254740992)
  differs("null", 0)
  differs("return", 0)
  differs(nil, 0)
end)

test("two literals must agree in type, and may differ in spelling", function()
  expect("int[]{1, 2}", "int[]{1,2}")
  expect("31", "0x1f")
  differs("21", "21L")
  differs("return", "trap")
  differs("int[]{1, 2}", "int[]{1, 3}")
end)

test("floating-point numbers compare as Java's Double.equals does", function()
  expect("NaN", 0 / 0)
  expect("0.1f", 0.1)
  expect("-Infinity", -math.huge)
  differs("-0.0", 0.0)
  differs("0.1", 0.1 + 1e-16)
  differs("1.6777216E7f", 16777217)
  differs("NaN", 1)
end)

test("a boolean meets only itself and its literal", function()
  expect("true", true)
  expect("false", false)
  expect(false, false)
  differs("false", true)
  differs("1", true)
  differs(nil, false)
  differs(false, nil)
end)

test("nil and nmr.dead are the same, and neither is a Java null", function()
  expect(nmr.dead, nil)
  expect(nil, nmr.dead)
  differs("null", nil)
  differs(nil, nmr.null)
  differs(nmr.dead, {})
end)

test("a table asks only for the keys that it has", function()
  local actual = { a = 1, b = { c = "2", d = 3 } }
  expect(actual, { b = { c = 2 } })
  expect(actual, { e = nmr.dead })
  fails('at b.c: expected 3, got "2"', expect, actual, { b = { c = 3 } })
  differs(actual, {})
  differs(nil, { a = 1 })
end)

test("a list asks for its exact length, unless it skips indices", function()
  expect({ 1, 2, 3 }, { 1, 2, 3 })
  expect({ 1, 2, 3 }, { [2] = 2 })
  fails("the length is 3, not 2", expect, { 1, 2, 3 }, { 1, 2 })
  differs({ 1 }, {})
  differs({ 1, 2, 3 }, { [4] = 1 })
  differs({ 1 }, { reason = nmr.dead })
end)

test("a table looks inside the literal of an object or array", function()
  local literal = "p.Box{size=2, items=int[]{7, 8}, @24=null}"
  expect(literal, { items = { 7, 8 }, ["@24"] = nmr.null })
  expect(literal, nmr.object("Box", { items = nmr.array("int", { 7, 8 }) }))
  expect("long[3]", { 0, 0, 0 })
  expect('"a\\"b"', nmr.string('a"b'))
  differs(literal, { items = { 7 } })
  differs(literal, nmr.object("Crate"))
  differs(literal, { items = nmr.array("long", { 7, 8 }) })
  fails('there is no field "sise"', expect, literal, { sise = nmr.dead })
end)

test("comparing cycles ends", function()
  local ring = { value = 1 }
  ring.next = ring
  expect("#1={value=1, next=#1}", ring)
  differs("#1={value=1, next={value=2, next=#1}}", ring)
end)

test("each matcher accepts and refuses", function()
  local function is_even(number)
    return number % 2 == 0
  end
  for _, row in ipairs {
    { nmr.between(1, 3), "3L", 4 },
    { nmr.at_least(2), 2, "null" },
    { nmr.at_most(2), "-7", "NaN" },
    { nmr.near(1, 0.01), "1.005f", 1.02 },
    { nmr.matches("^java%.lang%."), "java.lang.Error", "Error" },
    { nmr.one_of("trap", "throw"), "throw", "return" },
    { nmr.all_of(nmr.at_least(1), nmr.is_not(2)), 3, 2 },
    { nmr.length(2), "int[2]", { 1 } },
    { nmr.contains(1, 3), { 1, 2, 3 }, { 3, 2, 1 } },
    { nmr.satisfies(is_even), 4, 5 },
    { { nmr.anything, 2 }, { 1, 2 }, { 2 } },
  } do
    expect(row[2], row[1])
    differs(row[3], row[1])
  end
end)

test("a note replaces the words of a failure", function()
  fails("for n = 3: expected 2, got 1", expect, 1, 2, "for n = 3")
  fails("gave up", nmr.fail, "gave up")
end)

test("a misused expectation is an error", function()
  is_error("expect takes", expect, false)
  is_error("call the matcher", expect, 1, nmr.at_least)
  is_error("takes 2 arguments", nmr.between, 1)
  is_error("cannot be an expectation", expect, 1, nmr.arm())
  is_error('nmr has no key "at_lest"', function()
    expect(nil, nmr.at_lest)
  end)
end)
