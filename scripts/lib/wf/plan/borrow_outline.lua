---The blocks of a source that has been parsed. They are large, so the source does not keep them for the rest of the run.
---@param source plan.Source
---@return wf.Block[]
return function(source)
  local blocks = source.blocks
  source.blocks = nil
  return blocks
end
