-- What is given, what is invented, allocation, and the G1 barrier's paths.
local function subject(method)
  return nmr.load("../scenarios/subjects.txt", { method = "Subjects::" .. method })
end

local nested = nmr.load("listings.txt", { method = "Walks::nested" })

local function stubs(run)
  local names = {}
  for _, event in ipairs(run:events("stub")) do
    table.insert(names, event.name)
  end
  return names
end

local function stores_in(space, run)
  local values = {}
  for _, event in ipairs(run:events("store")) do
    if event.space == space then
      table.insert(values, event.value)
    end
  end
  return values
end

test("a case that gives everything invents nothing", function()
  expect(nested:run("{@12=1, @16={@12=20, @16=null}}", 3), { value = "63", invented = {} })
end)

test("a field that is left out is listed, with the value that was used", function()
  local run = nested:run("{@16=null}", 1)
  expect(run.invented, { { what = "arg0.@12", value = run.value } })
end)

test("an invented list ends, whatever the seed", function()
  for seed = 0, 20 do
    expect(nested:with { seed = seed }:run().outcome, "return")
  end
end)

test("inventions avoid traps, and given values do not", function()
  expect(subject("third"):run().outcome, "return")
  expect(subject("third"):run("{next=null}").trap, { reason = "null_check" })
end)

test("a cycle is walked until the budget ends", function()
  local walk = nested:with { max_instructions = 999, skip_rules = "poll" }
  expect(walk:run("#1={@12=1, @16=#1}", 1).outcome, "limit")
end)

test("an object is the same from the TLAB as from the slow stub", function()
  local make = subject("make")
  local inline, slow = make:run(7), make:with { tlab_full = true }:run(7)
  expect(inline:events("allocation"), { { slow = false, size = 24 } })
  expect(slow:events("allocation"), { { slow = true, size = 24 } })
  expect(inline:get("result.@12"), "7")
  expect(slow.value, inline.value)
end)

local link = subject("link")
local FROM, TO = "{@16={}}", "{}"

test("G1 logs the old value only while it marks", function()
  local young = link:with { cards = "young" }
  expect(stores_in("queue", young:run(FROM, TO)), {})
  expect(stores_in("queue", young:with { marking = true }:run(FROM, TO)), { "arg0.next" })
  expect(stores_in("queue", young:with { marking = true }:run("{@16=null}", TO)), {})
end)

test("G1 dirties only a clean card, and not for null", function()
  expect(stores_in("card_table", link:run(FROM, TO)), { 0 })
  expect(stores_in("card_table", link:with { cards = "dirty" }:run(FROM, TO)), {})
  expect(stores_in("card_table", link:run(FROM, nmr.null)), {})
end)

test("a full queue calls its leaf, which JDK 17 does not name", function()
  local marking = link:with { marking = true }
  expect(stubs(marking:run(FROM, TO)), {})
  expect(stubs(marking:with { satb_queue_full = true }:run(FROM, TO)),
    { "write_ref_field_pre_entry" })
  expect(stubs(marking:with { card_queue_full = true }:run(FROM, TO)),
    { "write_ref_field_post_entry" })
end)

test("the thread's offsets and G1's constants are those of JDK 17", function()
  expect(link:settings(), {
    gc = "g1", young_card = "4", card_shift = "9", poll_word = "832", saved_exception_pc = "856",
    satb_active = "56", satb_index = "32", satb_buffer = "48",
    card_index = "64", card_buffer = "80",
  })
  expect(subject("make"):settings(), { tlab_top = "264", tlab_end = "280" })
end)

test("the offsets of JDK 25 are found too", function()
  expect(nmr.load("../../scenarios/examples/dumps/checksum.txt"):settings(),
    { jdk = "25", trap_numbering = "25", poll_word = "40", poll_page = "48", entry_barrier = "32" })
end)

test("a literal that the code contradicts is an error, not another value", function()
  for _, wrong in ipairs { "{@12=1.5, @16=null}", "{@13=1}", "{@12={}}", "{@16=5}", "int[2]" } do
    expect(pcall(nested.run, nested, wrong, 1), false, wrong)
  end
end)
