-- Polls, traps, faults and refusals, on listings written for the purpose.
local function listing(method, vm)
  return nmr.load("listings.txt", { method = method, vm = vm })
end

for name, jdk in pairs { globalPage = "8", threadPage = "11", threadWord = "17" } do
  local triangle = listing("Polls::" .. name)

  test(name .. ": the poll shows the JDK's generation", function()
    expect(triangle:settings().jdk, jdk)
  end)

  test(name .. ": polls that are not armed are counted and not taken", function()
    expect(triangle:run(4), { outcome = "return", value = "10", loop_polls = 4, safepoints = 0 })
  end)

  test(name .. ": armed polls are taken, the return's too, and change nothing", function()
    local run = triangle:with { polls_armed = true }:run(4)
    expect(run, { outcome = "return", value = "10", loop_polls = 4, safepoints = 5 })
    expect(run:events("safepoint")[5], { at_return = true })
  end)

  test(name .. ": a frame is deoptimised at a loop poll, but not at its return", function()
    expect(triangle:at_poll(3, nmr.deoptimize()):run(4),
      { outcome = "trap", loop_polls = 3, trap = { requested = true, frames = { { bci = 9 } } } })
    expect(triangle:at_return_poll(nmr.deoptimize()):run(4), { outcome = "return", value = "10" })
  end)
end

test("one request has another reason in each generation of JDKs", function()
  local reasons = { [8] = "predicate", [11] = "age", [17] = "div0_check", [25] = "constraint" }
  for jdk, reason in pairs(reasons) do
    local run = listing("Exits::trap", { jdk = tostring(jdk) }):run(-122)
    expect(run.trap, { reason = reason, action = "maybe_recompile", request = -122 })
  end
end)

test("a request that is not negative is for a class that is not loaded", function()
  expect(listing("Exits::trap"):run(7).trap, { reason = "unloaded", action = "reinterpret" })
end)

test("a null access or a division with no entry is a fault, not an exception", function()
  expect(listing("Exits::unchecked"):run(nmr.null),
    { outcome = "fault", fault = { address = 12 }, findings = nmr.finding("null") })
  expect(listing("Exits::divide"):run(7, 0).outcome, "fault")
  expect(listing("Exits::divide"):run(-0x80000000, -1).outcome, "fault")
  expect(listing("Exits::divide"):run(-7, 2).value, "-3")
end)

test("the budget ends a run at exactly its last instruction", function()
  local run = listing("Exits::spin"):with { max_instructions = 12345, rules = false }:run()
  expect(run, { outcome = "limit", instructions = 12345 })
end)

test("a return with the stack unbalanced is a fault", function()
  expect(listing("Exits::unbalanced"):run(),
    { outcome = "fault", message = nmr.matches("rsp"), findings = nmr.finding("frame") })
end)

test("what the input lacks is refused by name, and never read as zero", function()
  local causes = {
    ["Exits::systemCall"] = "syscall",
    ["Missing::threadField"] = "offset 672",
    ["Missing::jvmData"] = "0x7f0012345678",
    ["Missing::lookupTable"] = "`capture` will have it",
    ["Missing::coloured"] = "before the JVM had patched",
  }
  for method, cause in pairs(causes) do
    expect(listing(method):run(), { outcome = "unsupported", message = nmr.matches(cause) })
  end
end)

test("the argument registers show the Windows convention", function()
  expect(listing("Windows::subtract"):run(10, 3).value, "7")
end)

test("an access through a derived pointer stays tied to its array, however far off", function()
  local element = listing("Walks::element")
  expect(element:run("int[]{5, 6}", 1).value, "6")
  for _, index in ipairs { -5, 2, 8388608, -1000000000 } do
    local cause = ("int%%[2%%] at index %s "):format(tostring(index):gsub("-", "%%-"))
    expect(element:run("int[]{5, 6}", index),
      { outcome = "fault", findings = { { rule = "bounds", message = nmr.matches(cause) } } })
  end
end)

test("the mask of a negation is supplied, and listed", function()
  expect(listing("Missing::negate"):run("0.0"),
    { value = "-0.0", invented = { { value = "0x8000000000000000" } } })
end)

test("a string literal is the constant with its text, and no other", function()
  expect(listing("Constants::isText"):run('"abc"').value, "true")
  expect(listing("Constants::isText"):run('"abd"').value, "false")
end)

test("an object is a constant only when it is given as one", function()
  local is_lock = listing("Constants::isLock")
  expect(is_lock:run("{}").value, "false")
  expect(is_lock:with { statics = { const0 = "#1={}" } }:run("#1").value, "true")
end)
