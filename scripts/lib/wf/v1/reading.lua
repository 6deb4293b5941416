-- Reading a plan as wf 0.1 did, for a run that it began: other phases would not fit what that run has stored.

local reading = {}

---After a dialect's name, or by itself for the dialect that wf 0.1 would have detected.
reading.VARIANT = "0.1"

---The bundled dialects that detect plans now and did not then.
reading.LATER = { single = true, todos = true }

return reading
