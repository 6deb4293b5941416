local test = require("test")

test("the estimate follows the formula", function(t)
  local context = require("context")
  t.equal(context.estimate(0, 1, false), 32000)
  t.equal(context.estimate(3, 2, true), 94000)
end)

test("a first iteration holds ten phases, and always one", function(t)
  local context = require("context")
  t.equal({ context.is_full(9, false), context.is_full(10, false) }, { false, true })
  t.settings({ context = { window = 100 } })
  t.equal({ context.is_full(0, true), context.is_full(1, false) }, { false, true })
end)

test("the threshold is a share or a percentage", function(t)
  local context = require("context")
  for _, threshold in ipairs({ 0.75, 75 }) do
    t.settings({ context = { threshold = threshold } })
    t.equal(context.limit(), 150000)
  end
  t.raises(function()
    t.settings({ context = { threshold = 101 } })
  end, "a share such as 0.9")
end)

test("a conversation is crowded once a phase would take it to the threshold", function(t)
  local crowded = require("context").is_crowded
  t.equal({ crowded(169999, 10000), crowded(170000, 10000), crowded(0, 999999) }, { false, true, false })
end)
