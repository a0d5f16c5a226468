-- Building Java values.
local helpers = nmr.include("helpers.lua")

local function writes(value, literal)
  assert(nmr.literal(value) == literal, nmr.literal(value))
end

test("Lua's numbers and booleans are literals", function()
  writes(-7, "-7")
  writes(1 << 31, "2147483648L")
  writes(math.mininteger, "-9223372036854775808L")
  writes(1e-300, "1.0E-300")
  writes(-math.huge, "-Infinity")
  writes(false, "false")
end)

test("objects, arrays, buffers and strings are written in the value syntax", function()
  writes(nmr.object("Point", { y = 2, x = "1L", ["@24"] = nmr.null }), "Point{@24=null, x=1L, y=2}")
  writes({ next = {} }, "{next={}}")
  writes(nmr.array("int", { 1, 2 }), "int[]{1, 2}")
  writes(nmr.array("int[]", 3), "int[3][]")
  writes(nmr.native("byte", 1 << 31), "native byte[2147483648]")
  writes(nmr.string('a"\\\n'), [["a\"\\\u000a"]])
end)

test("what is used twice gets a label that no literal has taken", function()
  local node = nmr.object("Node")
  node.next = node
  writes(node, "#1=Node{next=#1}")
  local text = nmr.string("x")
  writes(nmr.array("Object", { "#4={}", text, text }), 'Object[]{#4={}, #5="x", #5}')
end)

test("what is no Java value is an error", function()
  helpers.is_error("write nmr.null", nmr.literal, nil)
  helpers.is_error("use nmr.array", nmr.literal, { 1, 2 })
  helpers.is_error("element 2 of an array is missing", nmr.literal, nmr.array("int", { 1, nil, 3 }))
  helpers.is_error("not a Java value", nmr.literal, { next = nmr.dead })
  helpers.is_error("not a Java value", nmr.literal, print)
  local chain = {}
  for _ = 1, 2000 do
    chain = { next = chain }
  end
  helpers.is_error("nested deeper", nmr.literal, chain)
end)
