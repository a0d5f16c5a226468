-- What the rules said of a run, and whether the script has taken notice of it.
local check = require "check"
local host = require "host"
local show = require "show"
local verdict = require "verdict"

local findings = {}

-- By list of findings: whether the script has read it, and which of them a matcher has picked out.
local notices = setmetatable({}, { __mode = "k" })

function findings.rule(name)
  host.parse_rules(check.string(name, "a rule"))
  if name == "all" or name == "none" or string.find(name, ",", 1, true) then
    check.fail("expected one rule, not %s", show.value(name))
  end
  return name
end

-- Checks an option that names rules: a name, a list of names, or a boolean for all or none.
function findings.rule_set(given, what)
  if type(given) == "boolean" then
    given = given and "all" or "none"
  elseif type(given) == "table" then
    local names = { "none" }
    for position, key in ipairs(host.keys(given)) do
      if key ~= position then
        check.fail("%s must be a list of rules, not %s", what, show.value(given))
      end
      names[position] = findings.rule(given[key])
    end
    given = table.concat(names, ",")
  end
  return host.parse_rules(check.string(given, what))
end

local function unexpected(list, notice)
  for _, finding in ipairs(list) do
    local expected = notice.picked[finding] or (notice.read and not notice.sifted)
    if finding.grade == "proved" and not expected then
      return finding
    end
  end
end

-- Makes a proved finding fail the test, unless the script expects it by then. Says if there is one.
function findings.watch(list)
  local notice = { picked = {} }
  if not unexpected(list, notice) then
    return false
  end
  notices[list] = notice
  local file, line = host.where()
  verdict.before_passing(function()
    local finding = unexpected(list, notice)
    if finding then
      verdict.fail {
        message = string.format("the rule %s is broken: %s", finding.rule, finding.message),
        expected = string.format('no proved finding, or expect(run, nmr.finding("%s"))',
          finding.rule),
        actual = "a proved finding with the arguments " .. show.value(finding.args),
        file = file,
        line = line,
      }
    end
  end)
  return true
end

-- A script that reads the list answers for all of it.
function findings.note_read(list)
  if notices[list] then
    notices[list].read = true
  end
end

-- One that searches it with a matcher answers only for what that finds, which may be nil.
function findings.note_search(list, found)
  local notice = notices[list]
  if notice then
    notice.sifted = true
    notice.picked[found or notice] = true
  end
end

return findings
