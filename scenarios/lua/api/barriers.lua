-- The report on a method's barriers: the keys that `barriers --json` prints.
local check = require "check"
local findings = require "findings"
local host = require "host"
local record = require "record"
local run = require "run"

local conditions_shape = record.shape("a path's conditions", {
  "exchange", "tlab", "marking", "evacuating", "colour", "old_value", "value", "satb_queue",
  "store_buffer", "new_value", "region", "card", "card_queue",
})

-- As for a run, findings that would fail the test are kept aside, so that reading them is noticed.
local function set_findings_aside(report)
  local list = report.findings
  local shape = record.shape("a report on barriers", { "findings" })
  local look_up = shape.__index
  function shape.__index(container, key)
    if key ~= "findings" then
      return look_up(container, key)
    end
    findings.note_read(list)
    return list
  end
  if findings.watch(list) then
    report.findings = nil
  end
  return record.seal(report, shape)
end

return function(plan, arguments)
  if #plan.moments > 0 or #plan.mocks > 0 then
    check.fail("barriers makes its own runs, so it takes no mock, on or at_ step")
  end
  local report = host.barriers(plan.code.handle, run.case_of(plan, arguments))
  for _, access in ipairs(report.accesses) do
    for _, path in ipairs(access.paths) do
      record.seal(path.conditions, conditions_shape)
    end
  end
  return set_findings_aside(report)
end
