-- Code fences that do not end where their author meant them to.

local sources = require("plan.source")

local fences = {}

---What is wrong with a fenced block, if anything.
---@param source plan.Source
---@param block wf.Block
---@return "unclosed"|"nested"|nil
function fences.fault(source, block)
  local fence = block.info and (source.text:match("^```+", block.from) or source.text:match("^~~~+", block.from))
  if not fence then
    return nil
  elseif block.text:find(fence, 1, true) and ("\n" .. block.text):find("\n ? ? ?" .. fence) then
    return "nested"
  end
  local ending = source.text:sub(math.max(block.from + #fence, block.to - 80), block.to)
  return block.depth == 0 and not block.quoted and not ending:find(fence .. "%s*$") and "unclosed" or nil
end

---The lines of a fenced block that would be headings outside it.
---@param source plan.Source
---@param block wf.Block
---@return { text: string, level: integer, from: integer, line: integer }[]
function fences.headings(source, block)
  local headings = {}
  if block.info and block.text:find("##", 1, true) then
    for line, offset, feeds in sources.lines(source.text:sub(block.from, block.to)) do
      local hashes, text = line:match("^(##+)[ \t]+(.*)")
      if hashes then
        table.insert(
          headings,
          { text = text, level = #hashes, from = block.from + offset - 1, line = block.line + feeds }
        )
      end
    end
  end
  return headings
end

---Reads the file again from a line inside the fenced block at `index`, as if the fence had been closed before it.
---@param source plan.Source
---@param index integer
---@param at { from: integer, line: integer }
function fences.close_before(source, index, at)
  -- What the fence held is kept from being run: it is as likely to be prose.
  local blocks = table.move(source.blocks, 1, index - 1, 1, {})
  local shift = at.from - 1
  for _, block in ipairs(wf.markdown.outline(source.text:sub(at.from))) do
    block.line = block.line + at.line - 1
    block.from, block.to = block.from + shift, block.to + shift
    if block.text_from then
      block.text_from, block.text_to = block.text_from + shift, block.text_to + shift
    end
    blocks[#blocks + 1] = block
  end
  source.blocks = blocks
end

return fences
