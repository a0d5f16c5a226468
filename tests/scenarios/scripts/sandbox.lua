-- What a script cannot reach, and that the rest of Lua's library still works as its manual says.
local helpers = nmr.include("helpers.lua")
local is_error = helpers.is_error

test("there is no way to files, processes or the debugger", function()
  for _, name in ipairs { "io", "os", "debug", "package", "require", "dofile", "loadfile" } do
    expect(_G[name], nil, name)
    expect(load("return " .. name)(), nil, name)
  end
  is_error("not a regular file", nmr.include, ".")
  is_error("not a regular file", nmr.load, ".")
end)

test("bytecode can be neither made nor loaded", function()
  expect(string.dump, nil)
  expect(("").dump, nil)
  expect(select(2, load("\27Lua", "chunk", "b")), nmr.matches("binary chunk"))
end)

test("the API's metatables are out of reach, and finalisers are refused", function()
  expect(getmetatable(nmr), false)
  expect(getmetatable(nmr.dead), false)
  is_error("finalisers", setmetatable, {}, { __gc = print })
end)

test("keys come as numbers, strings, booleans, and then objects as they were made", function()
  local keys = { -1, 1, 2.5, 10, "", "a", "ab", "b", false, true, string.len, string.upper }
  for _ = 1, 20 do
    table.insert(keys, {})
    table.insert(keys, function()
      return keys
    end)
    table.insert(keys, coroutine.create(print))
  end
  local positions, seen = {}, 0
  for position = #keys, 1, -1 do
    positions[keys[position]] = position
  end
  for _, position in pairs(positions) do
    seen = seen + 1
    expect(position, seen)
  end
  expect(seen, #keys)
  expect(next(positions, "a"), "ab")
end)

test("traversals can nest, and clear the table", function()
  local letters, visits = { a = 1, b = 2, c = 3 }, ""
  for outer in pairs(letters) do
    for inner in pairs(letters) do
      visits = visits .. outer .. inner .. " "
    end
    letters[outer] = nil
  end
  expect(visits, "aa ab ac bb bc cc ")
  expect(next(letters), nil)
end)

test("an object's address is its number in order of creation", function()
  local first, second = {}, {}
  expect(tonumber(string.format("%p", second)) - tonumber(string.format("%p", first)), 1)
  expect(string.format("%d%% %s", 5, first), "5% table: " .. string.format("%p", first))
  expect(string.format("%p", "text"), "(null)")
end)

test("table.sort keeps the order of equal elements", function()
  local items = {}
  for i = 1, 500 do
    items[i] = { key = i * 7 % 5, position = i }
  end
  table.sort(items, function(left, right)
    return left.key < right.key
  end)
  for i = 2, #items do
    local left, right = items[i - 1], items[i]
    assert(left.key < right.key or left.key == right.key and left.position < right.position)
  end
end)

test("a weak table loses nothing to the collector", function()
  local metatable = {}
  local weak = setmetatable({ {} }, metatable)
  metatable.__mode = "v"
  for _ = 1, 100 do
    string.rep("x", 1 << 20)
  end
  collectgarbage()
  expect(#weak, 1)
  expect(metatable.__mode, "v")
  expect(collectgarbage("count"), 0)
end)

test("the replaced table functions follow the manual", function()
  local list = { "a", "c" }
  table.insert(list, 2, "b")
  table.insert(list, "d")
  expect(table.concat(list, "-"), "a-b-c-d")
  expect({ table.remove(list, 1), table.remove(list), table.remove({}) }, { "a", "d" })
  expect(list, { "b", "c" })
  is_error("out of bounds", table.insert, list, 4, "x")
  is_error("out of bounds", table.remove, list, 4)
end)

test("the string functions that pay in advance follow the manual", function()
  expect({ ("f(a(b))c"):find("%b()") }, { 2, 7 })
  expect({ ("key = 12"):match("^(%w+)%s*=%s*(%d-)$") }, { "key", "12" })
  expect({ ("THE (quick) fox"):gsub("%f[%a]%a+", "<%0>", 2) }, { "<THE> (<quick>) fox", 2 })
  expect(("a.b"):find(".", 1, true), 2)
  expect(("abab"):gmatch("(a.)%1")(), "ab")
  expect(("ab"):rep(3, ","), "ab,ab,ab")
  expect(string.rep("", math.maxinteger), "")
  for _, malformed in ipairs { "[a", "%", "%b(", "%fa", "(", "%9", "[^", "[%" } do
    expect(pcall(string.match, "a", malformed), false, malformed)
  end
end)

test("coroutines and xpcall follow the manual", function()
  local double = coroutine.wrap(function(number)
    return 2 * coroutine.yield(2 * number)
  end)
  expect({ double(1), double(5) }, { 2, 10 })
  expect({ coroutine.resume(coroutine.create(error), "x", 0) }, { false, "x" })
  expect({ xpcall(error, string.upper, "x", 0) }, { false, "X" })
  expect({ xpcall(math.max, print, 1, 2) }, { true, 2 })
end)

test("a script is included once, by any spelling of its path", function()
  assert(nmr.include("../scripts/helpers.lua") == helpers)
  is_error("includes itself", nmr.include, "sandbox.lua")
  expect({ nmr.exists("helpers.lua"), nmr.exists("absent.lua") }, { true, false })
end)
