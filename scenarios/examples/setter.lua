-- Every path through G1's barrier for one reference store. JDK 17 printed the dump:
--
--   javac -d classes Holder.java
--   java -cp classes -Xbatch -XX:-TieredCompilation -XX:+UseG1GC -Xmx4g \
--       -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:CompileCommand=quiet \
--       -XX:CompileCommand='dontinline,Holder::*' -XX:CompileCommand=print,Holder::set \
--       Holder > dumps/setter.txt
--
-- `nmreplay barriers dumps/setter.txt` prints the same paths as a table.
local set = nmr.load("dumps/setter.txt")
local report = set:barriers()
local store = report.accesses[1]

local function has(path, effect)
  for _, own in ipairs(path.effects) do
    if own == effect then
      return true
    end
  end
  return false
end

test("four ways before the store and six after it make 24 paths, all of them sound", function()
  expect(report, { collector = "g1", accesses = { { place = "this.item" } } })
  expect(report.unreached_blocks, {})
  expect(#store.paths, 24)
  for _, path in ipairs(store.paths) do
    expect(path.verdict, "ok")
  end
end)

test("the old value is logged exactly while marking is on and it is not null", function()
  for _, path in ipairs(store.paths) do
    local logs = has(path, "old value pushed")
      or has(path, "write_ref_field_pre_entry(old value, thread)")
    expect(logs, path.conditions.marking == "on" and path.conditions.old_value == "object")
  end
end)

test("only a clean card is dirtied, and only the cards of old objects cost a fence", function()
  for _, path in ipairs(store.paths) do
    local card = path.conditions.card
    expect(has(path, "card = 0"), card == "clean")
    expect(has(path, "fence"), card == "clean" or card == "dirty")
  end
end)

test("a full SATB queue is handed to the runtime", function()
  local run = set:with { marking = true, satb_queue_full = true }:run("{item={}}", "null")
  expect(run:events("stub"), { { name = "write_ref_field_pre_entry" } })
end)

test("the barrier would be wrong for a JVM with smaller regions", function()
  local misfit = nmr.load("dumps/setter.txt", { vm = { "region_shift=20" } })
  expect(misfit:barriers().findings, nmr.finding("barrier"))
end)
