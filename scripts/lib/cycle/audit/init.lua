-- The rules of `wf audit`.

---@class cycle.AuditFinding
---@field rule string
---@field line integer
---@field message string
---@field mendable boolean
---@field path string?
---@field fixed boolean?

---@class cycle.Rule
---@field applies fun(path: string): boolean The path starts with a slash, at the root of its project.
---@field inspect fun(path: string, text: string): cycle.AuditFinding[], string Also gives the text, mended.

---@type cycle.Rule[]
return { (require("cycle.audit.negations")), (require("cycle.audit.test_scripts")) }
