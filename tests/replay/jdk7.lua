-- JDK 7's code, whose classes are objects and whose calls have no names. Expected values follow
-- from jdk7/Permgen.java.
local function subject(compiler, method)
  return nmr.load("jdk7/" .. compiler .. ".txt", { method = "Permgen::" .. method })
end

local SLOW_PATHS = { tlab_full = true, marking = true, satb_queue_full = true }

for _, compiler in ipairs { "c1", "c2" } do
  test(compiler .. " allocates and links a node, in line and through its stub", function()
    for _, state in ipairs { {}, SLOW_PATHS } do
      local run = subject(compiler, "push"):with(state):run("Node{@12=1}", 2)
      expect(run.value, { value = 2 })
      expect(run.value:match("=Node{@12=1}}$") ~= nil, true)
    end
  end)

  test(compiler .. " tells a node from a string", function()
    expect(subject(compiler, "isNode"):run("Node{}").value, "true")
    expect(subject(compiler, "isNode"):run('"text"').value, "false")
  end)

  test(compiler .. " divides longs", function()
    expect(subject(compiler, "divide"):run("-23L", "7L").value, "-32L")
  end)

  test(compiler .. " reads a string's characters", function()
    expect(subject(compiler, "last"):run('"text!"').value, "'!'")
  end)
end

test("C1's unnamed stubs throw what Java would", function()
  local store = subject("c1", "store")
  expect(store:run("null", 0, "null").exception, "java.lang.NullPointerException")
  expect(store:run("Object[1]", 1, "null").exception, "java.lang.ArrayIndexOutOfBoundsException")
  expect(store:run("String[1]", 0, "int[1]").exception, "java.lang.ArrayStoreException")
  expect(subject("c1", "divide"):run("1L", "0L").exception, "java.lang.ArithmeticException")
end)

test("with no size table, a handler's own code shows that the method may catch", function()
  expect(subject("c1", "guarded"):run("null").outcome, "unsupported")
end)

test("C2's unnamed traps have JDK 7's reasons", function()
  expect(subject("c2", "store"):run("Object[1]", 1, "null").trap.reason, "range_check")
  expect(subject("c2", "divide"):run("1L", "0L").trap.reason, "div0_check")
end)
