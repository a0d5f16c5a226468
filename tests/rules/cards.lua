-- The barrier rule's models with a card table, and the placing of objects.
local function listing(method, gc, options)
  local vm = { compressed_oops = true, gc = gc }
  for key, value in pairs(options or {}) do
    vm[key] = value
  end
  return nmr.load("cards.txt", { method = "Cards::" .. method, vm = vm }):with { rules = "barrier" }
end

local function quiet(run)
  expect(run, { outcome = "return", findings = {}, unchecked = {} })
end

local function finds(grade, words, run)
  expect(#run.findings, 1)
  expect(run.findings[1].grade, grade)
  expect(string.match(run.findings[1].message, words) or run.findings[1].message, words)
end

local function refused(words, method)
  local succeeded, problem = pcall(method.run, method)
  expect(succeeded, false)
  expect(string.match(tostring(problem), words) or tostring(problem), words)
end

test("a card may be marked before its store, except under CMS", function()
  quiet(listing("markAfter", "cms"):run())
  quiet(listing("markBefore", "parallel"):run())
  finds("proved", "CMS may have cleaned it", listing("markBefore", "cms"):run())
end)

test("a conditional mark needs a fence under CMS after JDK 8", function()
  local dirty = { cards = "dirty" }
  quiet(listing("markIfClean", "serial"):with(dirty):run())
  quiet(listing("markIfClean", "cms", { jdk = 8 }):with(dirty):run())
  quiet(listing("markIfCleanFenced", "cms", { jdk = 11 }):with(dirty):run())
  finds("proved", "no StoreLoad fence",
    listing("markIfClean", "cms", { jdk = 11 }):with(dirty):run())
end)

test("the mark of another object's card does not count", function()
  finds("proved", "store of arg1 to arg0.@12, its card is not marked", listing("markOfValue"):run())
end)

test("the header's card does for a field, and not for an element", function()
  local run = listing("markAfter"):with { place = { arg0 = { offset = 1016 } } }:run()
  quiet(run)
  expect(run.cards, { { place = "arg0", value = "dirty" } })
  run = listing("exactMark"):run("Object[1]", "{}")
  quiet(run)
  expect(run:card "arg0[0]", "dirty")
  finds("proved", "array's header", listing("headerMark"):run("Object[1]", "{}"))
end)

test("a wrong card base is proved once the true one is pinned", function()
  finds("proved", "not marked", listing("markAfter", nil, { card_base = 0x7f0200000000 }):run())
end)

test("with no barrier at all, only a pinned collector makes a proof", function()
  finds("suspect", "not dirty", listing("noBarrier"):run())
  finds("proved", "not dirty", listing("noBarrier", "g1"):run())
  finds("proved", "not marked", listing("noBarrier", "serial"):run())
end)

test("null, the same region and a young card need no post-barrier", function()
  local store = listing("noBarrier", "g1")
  quiet(store:run("{}", "null"))
  quiet(store:with { place = { arg0 = "region=3", arg1 = "region=3" } }:run())
  quiet(store:with { place = { arg0 = "young" } }:run())
  finds("proved", "crosses regions",
    store:with { place = { arg0 = "region=0", arg1 = "region=1" } }:run())
end)

test("an exchange is a store, unless it fails", function()
  finds("proved", "not marked", listing("exchange", "serial"):run())
  finds("proved", "not marked", listing("compareAndSet", "serial"):run("{@12=null}", "{}"))
  quiet(listing("compareAndSet", "serial"):run("{@12={}}", "{}"))
end)

test("an int is no reference, whatever address it equals", function()
  local address = listing("markAfter"):run("{}", "{}"):events("store")[1].address - 12
  quiet(listing("storeInt", "g1"):with { marking = true }:run("{}", address))
end)

test("a copied field is a reference when the case put one there", function()
  finds("proved", "not marked", listing("copyField", "serial"):run("{}", "{@12={}}"))
  quiet(listing("copyField", "serial"):run("{}", "{@12=5}"))
end)

test("clearing needs SATB while marking, for a field or several elements", function()
  local marking = { marking = true }
  quiet(listing("clearField", "g1"):run("{@12={}}"))
  quiet(listing("clearField", "g1"):with(marking):run("{@12=null}"))
  finds("proved", "not logged", listing("clearField", "g1"):with(marking):run("{@12={}}"))
  expect(#listing("clearField", "g1"):with(marking):run().unchecked, 1)
  quiet(listing("clearFour", "g1"):with(marking):run("Object[4]"))
  finds("proved", "SATB",
    listing("clearFour", "g1"):with(marking):run("Object[]{null, null, {}, null}"))
end)

test("a referent that is handed out is logged", function()
  finds("proved", "referent", listing("takeReferent", "g1"):with { marking = true }:run("{@12={}}"))
  quiet(listing("takeReferent", "serial"):with { marking = true }:run("{@12={}}"))
end)

test("G1 with two card tables needs no fence and no queue", function()
  local run = listing("twoTables"):with { marking = true }:run("{@12={}}", "{}")
  quiet(run)
  expect(run, { satb_queue = { "arg0.@12" }, card_queue = {} })
  expect(run:card "arg0", "dirty")
  finds("proved", "still clean", listing("twoTablesNoMark"):run())
end)

test("marking that starts at a safepoint holds for the next store", function()
  local function starting(method)
    return listing(method):at_poll(1, nmr.set_marking(true)):run("{@12={}}", "{}")
  end
  expect(starting("storeAfterPoll"), { findings = {}, satb_queue = { "arg0.@12" } })
  finds("proved", "not logged", starting("flagBeforePoll"))
  refused("only at a safepoint", listing("twoTables"):at_pc(0, nmr.set_marking(true)))
end)

test("an invented object is placed by its path", function()
  local run = listing("twoTables"):with { marking = true, place = { ["arg0.@12"] = "card=dirty" } }
  expect(run:run():card "arg0.@12", "dirty")
end)

test("a placement that cannot be is refused", function()
  local function placed(gc, place)
    return listing("noBarrier", gc):with { place = place }
  end
  refused("cards of young objects are young", placed("g1", { arg0 = "young,card=dirty" }))
  refused("only G1", placed("serial", { arg0 = "card=young" }))
  refused("both young and old", placed("g1", { arg0 = "young,region=1", arg1 = "old,region=1" }))
  refused("must start at one of", placed("g1", { arg7 = "old" }))
  refused("missing", placed("g1", { ["arg0.missing"] = "old" }))
  refused("expected young, old", placed("g1", { arg0 = "ancient" }))
end)
