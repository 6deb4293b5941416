-- What scripts written against wf 0.1 get for the libraries whose successors have another interface.

return {
  ["cycle.phase_review"] = require("wf.review.phase"),
  ["gsd.checkpoints"] = require("wf.gsd.checkpoints"),
}
