-- The rules of `wf audit`.

---@class audit.Finding
---@field rule string The name of the rule.
---@field line integer The line that breaks it.
---@field message string What is wrong.
---@field mendable boolean Whether the rule can mend it.
---@field path string? The file, which `wf audit` fills in.
---@field fixed boolean? Whether `wf audit` has mended it.

---@class audit.Rule
---@field applies fun(path: string): boolean The path starts with a slash, at the root of its project.
---@field inspect fun(path: string, text: string): audit.Finding[], string Also gives the text, mended.

---@type audit.Rule[]
return { (require("wf.audit.negations")), (require("wf.audit.test_scripts")) }
