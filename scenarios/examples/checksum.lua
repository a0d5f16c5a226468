-- Why closing a shared arena must deoptimise the threads that use it. JDK 25 printed the dump:
--
--   javac -d classes Checksum.java
--   java -cp classes -Xbatch -XX:-TieredCompilation -XX:+UseG1GC \
--       -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:CompileCommand=quiet \
--       -XX:CompileCommand=dontinline,Checksum::sum -XX:CompileCommand=print,Checksum::sum \
--       Checksum > dumps/checksum.txt
--
-- JDK 25 does not print an instance method's signature, so it is given here.
local sum = nmr.load("dumps/checksum.txt", { sig = "()I" })

-- The dump does not name the two fields of the scope. `nmreplay show` lists their offsets.
local STATE, OWNER = "@12", "@24"

local function checksum(bytes)
  return {
    segment = nmr.object("NativeMemorySegmentImpl", {
      length = #bytes,
      min = nmr.native("byte", bytes),
      scope = { [STATE] = 0, [OWNER] = nmr.null },
    }),
  }
end

local BYTES = { 10, 20, -3, 100 }

test("sums signed bytes, with a poll after each", function()
  expect(sum:run(checksum(BYTES)), { outcome = "return", value = 127, loop_polls = 4 })
  expect(sum:run(checksum {}), { outcome = "return", value = 0, loop_polls = 0 })
end)

test("keeps the running sum in eax", function()
  local sums = {}
  sum:at_poll("every", function(live)
    table.insert(sums, live:register("eax"))
  end):run(checksum(BYTES))
  expect(sums, { 10, 30, 27, 127 })
end)

test("traps on a null segment, and on a class that it has not seen", function()
  expect(sum:run { segment = nmr.null }.trap, { reason = "null_check", frames = { { bci = 10 } } })
  expect(sum:run { segment = nmr.object("MappedMemorySegmentImpl") }.trap.reason, "class_check")
end)

test("traps before the loop when the scope is closed already", function()
  local receiver = checksum(BYTES)
  receiver.segment.scope[STATE] = -1
  expect(sum:run(receiver), { loop_polls = 0, trap = { reason = "predicate" } })
end)

test("fails the range check when the int index wraps", function()
  local receiver = checksum {}
  receiver.segment.length, receiver.segment.min = 1 << 32, nmr.native("byte", 1 << 32)
  local run = sum:at_poll(1, nmr.set_register("r11d", 0x7fffffff)):run(receiver)
  expect(run.trap.reason, "range_check")
  expect(run.trap.frames, nmr.contains(
    { method = nmr.matches("::checkBounds$") },
    { method = "Checksum::sum", bci = 29 }))
end)

test("has its receiver and its segment in the oop map of the poll", function()
  local run = sum:at_poll(2, nmr.arm()):run(checksum(BYTES))
  expect(run:events("safepoint"), { { frames = { { bci = 39 } }, oop_map = { "r9", "rbp" } } })
end)

-- What another thread's Arena.close() does while this one stands at its second poll.
local closed = sum:at_poll(2, nmr.set("this.segment.scope." .. STATE, -1),
  nmr.free("this.segment.min"))

test("checks the scope only once, so it would read freed memory", function()
  local run = closed:run(checksum(BYTES))
  expect(run, nmr.finding { rule = "bounds", message = nmr.matches("use after free") })
end)

test("is safe when the close deoptimises it", function()
  local run = closed:at_poll(2, nmr.deoptimize()):run(checksum(BYTES))
  expect(run.trap, { requested = true, frames = { { bci = 39, reexecute = true } } })
end)
