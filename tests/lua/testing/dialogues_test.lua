local test = require("test")

test("a scripted program greets, and answers each line until its input ends", function(t)
  t.program("calculator", {
    text = "ready\n",
    answers = function(line)
      return line ~= "" and tostring(#line) or nil
    end,
  })
  local child <close> = wf.spawn({ "calculator" })
  t.equal(child:read(), "ready")
  child:write("it's\n\nab")
  t.equal(child:read(), "4")
  child:close_input()
  t.like(child:wait(), { ok = true, stdout = "ready\n4\n2\n" })
  t.like(t.calls, { { lines = { "it's", "", "ab" } } })
end)
