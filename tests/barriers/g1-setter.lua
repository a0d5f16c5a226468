-- The paths through the G1 barrier of a debug JVM's OptoAssembly. Needs -D reference=FOLDER.
local report = nmr.load(nmr.defines.reference .. "/g1-setter.txt"):barriers()

local PUSHED = "index down by 8"

local BEFORE = {
  { { marking = "off" }, "B1 B2", {} },
  { { marking = "on", old_value = "null" }, "B1 B11", {} },
  { { marking = "on", old_value = "object", satb_queue = "room" }, "B1 B11 B12 B13",
    { "old value pushed", PUSHED } },
  { { marking = "on", old_value = "object", satb_queue = "full" }, "B1 B11 B12 B14",
    { "g1_wb_pre(old value, thread)" } },
}

local function crossing(card, card_queue)
  return { new_value = "object", region = "other", card = card, card_queue = card_queue }
end

local AFTER = {
  { { new_value = "null" }, "B3 B4 B10", {} },
  { { new_value = "object", region = "same" }, "B3 B10", {} },
  { crossing("young"), "B3 B4 B5 B10", {} },
  { crossing("dirty"), "B3 B4 B5 B6 B10", { "fence" } },
  { crossing("clean", "room"), "B3 B4 B5 B6 B7 B9 B10",
    { "fence", "card = 0", "card pushed", PUSHED } },
  { crossing("clean", "full"), "B3 B4 B5 B6 B7 B8 B10",
    { "fence", "card = 0", "g1_wb_post(card, thread)" } },
}

local CONDITIONS =
  { "marking", "old_value", "satb_queue", "new_value", "region", "card", "card_queue" }

test("the store is the one access, and no block of its barrier is missed", function()
  expect(report, { collector = "g1", accesses = { { offset = 0xd5, kind = "store" } },
    unreached_blocks = {}, findings = {} })
  expect(#report.accesses[1].paths, #BEFORE * #AFTER)
end)

for i, before in ipairs(BEFORE) do
  for j, after in ipairs(AFTER) do
    local blocks = before[2] .. " " .. after[2]
    test("the path " .. blocks .. " has its conditions and effects", function()
      local path = report.accesses[1].paths[(i - 1) * #AFTER + j]
      local effects = table.move(before[3], 1, #before[3], 1, {})
      expect(table.concat(path.blocks, " "), blocks)
      expect(path.effects, table.move(after[3], 1, #after[3], #effects + 1, effects))
      expect(path.verdict, "ok")
      for _, name in ipairs(CONDITIONS) do
        expect(path.conditions[name] or "any", before[1][name] or after[1][name] or "any", name)
      end
    end)
  end
end
