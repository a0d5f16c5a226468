-- Other people's dumps, run as a user would. Every expected value comes from the Java source.
local function load(file, method)
  return nmr.load(nmr.defines.dumps .. "/" .. file, { method = method })
end

local function throws(run, exception)
  expect(run, { outcome = "throw", exception = "java.lang." .. exception })
end

local WINDOWS_8 = "02-jdk8-win-fcml-logcomp-crlf.log"
local WINDOWS_14 = "03-jdk14-win-machcode-logcomp.log"

test("a debug JVM's listing picks between two sums", function()
  local mux = load("16-opto-plus-asm-mux.asm", "add::mux")
  expect(mux:run(1).value, "110")
  expect(mux:run(0).value, "120")
end)

for _, file in ipairs { WINDOWS_8, WINDOWS_14 } do
  test("Math.min takes its arguments as on Windows in " .. file, function()
    local min = load(file, "Math::min")
    expect(min:run(3, 7).value, "3")
    expect(min:run(7, -3).value, "-3")
  end)
end

test("Math.floorMod follows the divisor's sign, and throws on zero", function()
  local floor_mod = load(WINDOWS_14, "Math::floorMod")
  expect(floor_mod:run(-7, 3).value, "2")
  expect(floor_mod:run(7, -3).value, "-2")
  throws(floor_mod:run(7, 0), "ArithmeticException")
end)

test("every compile of StringLatin1.hashCode hashes unsigned bytes", function()
  local path = nmr.defines.dumps .. "/" .. WINDOWS_14
  local default = load(WINDOWS_14, "StringLatin1::hashCode")
  for _, hash in ipairs { nmr.load(path, { index = 0 }), default } do
    expect(hash:run("{97, 98, 99}").value, "96354")
    expect(hash:run("byte[]{-1}").value, "255")
    if hash.compiler == "c1" then
      throws(hash:run("null"), "NullPointerException")
    else
      expect(hash:run("null").trap.reason, "null_check") -- and the interpreter throws
    end
  end
end)

test("an AVX-512 loop adds two arrays", function()
  local run = load("13-jdk25-capstone-intel.asm", "Diag::homog")
    :run("int[]{1, 2, 3}", "{10, 20, 30}", "int[3]")
  expect(run.outcome, "return")
  expect(run.args[3], "int[]{11, 22, 33}")
end)

test("Graal's code allocates and computes", function()
  local micro = load("18-graal-alloc.jit", "test_jdk::micro")
  expect(micro:run(0, 0).value, "42.426407f")
  expect(micro:run(3, 0).value, "55.15433f")
end)

test("Graal's stubs keep the registers that its code relies on", function()
  local run = load("18-graal-alloc.jit", "test_jdk::micro"):with {
    tlab_full = true, marking = true, satb_queue_full = true, card_queue_full = true,
    statics = { ["test_jdk.@112"] = "{}" },
  }:run(3, 20000)
  expect(run.value, "55.15433f")
  expect(run:events("stub"), {
    { name = "new_instance_or_null" },
    { name = "write_barrier_pre" },
    { name = "write_barrier_post" },
  })
end)

test("a receiver goes to rdx on Windows though no parameter line says so", function()
  local hash = load(WINDOWS_14, "java.lang.String::hashCode")
  expect(hash:settings().os, "windows")
  expect(hash:run("{@16=77}").value, "77")
end)

test("an OSR entry takes its number of locals from a debug JVM's scopes", function()
  local main = nmr.load(nmr.defines.dumps .. "/22-c2-osr-debug.txt", { index = 0 })
  local run = main:run("?", 100, "int[]{1, 2, 3}", 1)
  expect(run.trap.reason, "unstable_if")
  expect(run.trap.frames[1].locals, { nmr.dead, 105, nmr.dead, nmr.dead })
end)

test("a native wrapper runs up to its call, which a mock answers", function()
  local is_primitive = load(WINDOWS_14, "Class::isPrimitive")
  expect(is_primitive:run(), { outcome = "unsupported", message = nmr.matches("isPrimitive") })
  expect(is_primitive:mock("Class::isPrimitive", true):run().value, "true")
  local get = load(WINDOWS_14, "Unsafe::getReferenceVolatile")
  expect(get:mock("*", '"text"'):run().value, '"text"')
end)

test("a mock answers for the target of a method-handle intrinsic", function()
  local link = load(WINDOWS_14, "MethodHandle::linkToInterface")
  expect(link:run(), { outcome = "unsupported", message = nmr.matches("linkToInterface") })
  expect(link:mock("linkToInterface", 5):run().value, "5")
end)

test("Valhalla's code makes a value object", function()
  local run = load("21-jdk25-console-crash-machcode.txt"):run()
  expect(run, { outcome = "return", value = nmr.matches("ShortMaxVector{") })
end)

for _, file in ipairs { WINDOWS_8, "08-jdk8-mac-stdout.s" } do
  test("JDK 8's String.hashCode hashes a char[] and caches the result in " .. file, function()
    local hash_code = nmr.load(nmr.defines.dumps .. "/" .. file,
      { index = file == WINDOWS_8 and 1 or 0 })
    local run = hash_code:run('"hello"')
    local stored = {}
    for _, event in ipairs(run:events("store")) do
      if event.space == "heap" then
        table.insert(stored, event.value)
      end
    end
    expect(run.value, "99162322")
    expect(stored, { 99162322 })
  end)
end

test("a call with no name is lrem by its bytecode", function()
  local hash_code = load("11-jdk8-intel-c1-lrem.asm", "LongPoint6::hashCode")
  expect(hash_code:run("{v=10000000000}").value, "531591290")
end)
