---@meta

---The project's error log.
wf.errors = {}

---Logs a failure that the run survives. One that ends the run is logged without being asked.
---@param failure { type: string, message: string, source: string?, context: table? }
function wf.errors.record(failure) end

---Iterates over the log, rotated files included, oldest first: `for key, entry in wf.errors.entries() do`.
---`entry` is nil for a line that is not a JSON object. A field that is `null` is `wf.json.null`.
---@param path string? Another log in the same format.
---@return fun(): string, table?
function wf.errors.entries(path) end

---Marks entries `FIX_PLANNED`, to be resolved by `plan`. All other lines and fields stay as they are.
---@param plan string
---@param keys string[] From `wf.errors.entries`.
---@param path string? The log that they came from, if it is not the project's.
---@return integer count
function wf.errors.plan_fix(plan, keys, path) end

---Marks `RESOLVED` the entries that wait for `plan`, in whichever log `plan_fix` marked them.
---@param plan string
---@return integer count
---@return string[] logs The files that changed.
function wf.errors.resolve(plan) end
