-- Broken fences, and lines that were surely meant as a heading or a box but are not one.

local fences = require("wf.plan.fences")
local markers = require("wf.plan.markers")
local sources = require("plan.source")

local slips = {}

local FENCE_FAULTS = {
  unclosed = "this code fence is never closed, so it hides the rest of the file",
  nested = "this code fence holds another as long as itself, so tasks after it may be misread; make the outer one longer",
}

---"[]", "[x ]", "[✓]", "[ ]:" or "**[ ]".
---@param text string An item's.
---@return boolean
local function is_nearly_a_box(text)
  if text:find("^%[.%] ") or not text:find("^[*_`~]*%[") then
    return false
  end
  local inside = text:match("^%[([^%]]*)%]%s")
  if inside then
    return #inside ~= 1 and (not inside:find("[^ xX\u{a0}]") or #inside <= 6 and markers.sign(inside) ~= nil)
  end
  return (text:find("^[*_`~]+%[[ xX]%]") or text:find("^%[[ xX]%]:")) ~= nil
end

---@param block wf.Block
---@return string? message
local function slip_in(block)
  local text = block.text
  if block.kind == "item" and is_nearly_a_box(text) then
    return "this is not read as a box; write `- [ ] ` or `- [x] `"
  elseif
    block.kind == "paragraph" and text:find("^%[[ xX]%] ") or block.kind == "heading" and text:find("^%- %[.%]")
  then
    return "this is not read as a box; start its line with `- `"
  elseif block.kind == "code" and not block.info and text:find("^%s*[-*+] %[[ xX]%] ") then
    return "these boxes are indented so far that they are code, and do not count"
  elseif block.kind == "html" and not text:find("^%s*<!") and text:find("\n%s*[-*+] %[[ xX]%] ") then
    return "the boxes in this HTML do not count; put a blank line before them"
  end
end

---@param source plan.Source
---@param reader plan.Reader
function slips.warn(source, reader)
  for _, block in ipairs(source.blocks) do
    local message = FENCE_FAULTS[fences.fault(source, block)] or slip_in(block)
    if message then
      reader.warn(block.line, message, source.path)
    elseif block.kind == "paragraph" and block.text:find("##", 1, true) then
      for line, _, feeds in sources.lines(block.text) do
        if line:find("^##+%a") or line:find("^%c[%d;%[m]*##") then
          message = "this is not read as a heading; start it with `#` signs and a space"
          reader.warn(block.line + feeds, message, source.path)
        end
      end
    end
  end
end

return slips
