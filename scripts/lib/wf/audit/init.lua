-- The rules of `wf audit`.

---@class audit.Finding
---@field rule string
---@field line integer
---@field message string
---@field mendable boolean
---@field path string?
---@field fixed boolean?

---@class audit.Rule
---@field applies fun(path: string): boolean The path starts with a slash, at the root of its project.
---@field inspect fun(path: string, text: string): audit.Finding[], string Also gives the text, mended.

---@type audit.Rule[]
return { (require("wf.audit.negations")), (require("wf.audit.test_scripts")) }
