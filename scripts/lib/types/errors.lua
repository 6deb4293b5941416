---@meta

---The project's error log.
wf.errors = {}

---Logs a failure that the run survives. One that ends the run is logged without being asked.
---@param failure { type: string, message: string, source: string?, context: table? }
function wf.errors.record(failure) end
