-- The libraries that were internal to wf 0.1, for the scripts that were written against it. Only data: wf reads it.
--
-- A name has its successor, and the start of its file's first comment, by which a copy of that file is known.
--
-- `gives` is what `require` of the name returns:
--   "successor"  The successor itself.
--   "facade"     The field of that name in what the facade returns.
--   "nothing"    An error.
-- `copy` is what a user's copy of the old file is good for:
--   "stands_in"  It takes the successor's place, for wf's own scripts too.
--   "alone"      Only the user's scripts that require it get it.
--   "in_whole"   Likewise, but only beside copies of every name that gives "nothing", since it works on their data.

return {
  facade = "wf.v1.build",
  {
    gives = "successor",
    copy = "stands_in",
    names = {
      ["agent.budget"] = { "wf.agent.budget", "What a run has spent, over all its" },
      ["agent.process"] = { "wf.agent.process", "One run of an agent's program, read" },
      ["agent.request"] = { "wf.agent.request", "What an adapter is asked to do: a call," },
      ["agent.settings"] = { "wf.agent.settings", "The `agent` settings." },
      ["agent.waits"] = { "wf.agent.waits", "Waiting out usage limits. The waits are" },
      ["build.settings"] = { "wf.build.settings", "The `build` settings." },
      ["checkpoint"] = { "wf.build.checkpoint", "Checkpoint files. A run exports one in" },
      ["cycle.audit"] = { "wf.audit", "The rules of `wf audit`." },
      ["cycle.audit.negations"] = { "wf.audit.negations", "`if ! command` in the shell blocks of a" },
      ["cycle.audit.test_scripts"] = { "wf.audit.test_scripts", "Test scripts need the execute bit, a" },
      ["cycle.config"] = { "wf.migration.config", "`--config`: the `workflow.yaml` of" },
      ["cycle.consult"] = { "wf.consult", "Asking an agent for a document, as a step:" },
      ["cycle.errors"] = { "wf.errors", "Filtering, grouping and showing the error" },
      ["cycle.import"] = { "wf.migration.session", "`--from`: carrying on from a session" },
      ["cycle.message"] = { "wf.consult.message", "Finding the answer in what an agent" },
      ["cycle.panel"] = { "wf.review.panel", "Reviewers: choosing them, hearing them all" },
      ["cycle.planner"] = { "wf.planning.draft", "Having an agent write or revise a plan." },
      ["cycle.prompts"] = { "wf.consult.prompts", "What the workflows around the build say to" },
      ["cycle.revision"] = { "wf.planning.revision", "`wf revise`: changing a plan that may be" },
      ["cycle.rounds"] = { "wf.planning.rounds", "A round of review of a plan, and the" },
      ["cycle.settings"] = { "wf.consult.settings", "The settings of planning, review and" },
      ["cycle.standards"] = { "wf.planning.standards", "What a plan from an agent must be, beyond" },
      ["cycle.topic"] = { "wf.planning.topic", "A topic's folder, `specs/NNN_name/`, and" },
      ["cycle.trial"] = { "wf.planning.trial", "Reading a plan that has not been written" },
      ["cycle.verdict"] = { "wf.review.verdict", "Reading a verdict from what an agent" },
      ["doctor"] = { "wf.doctor", "The part of `wf doctor` that looks at" },
      ["gsd.document"] = { "wf.gsd.document", "One GSD plan file: YAML front matter, then" },
      ["gsd.layout"] = { "wf.gsd.layout", "Where the files of a GSD project are. The" },
      ["gsd.must_haves"] = { "wf.gsd.must_haves", "Checking a plan's `must_haves` against the" },
      ["gsd.ordering"] = { "wf.gsd.ordering", "The order of GSD plans: by roadmap phase," },
      ["gsd.roadmap"] = { "wf.gsd.roadmap", "ROADMAP.md: the order of its phases, and" },
      ["gsd.state"] = { "wf.gsd.state", "STATE.md: the lines that say where the" },
      ["plan.boxes"] = { "wf.plan.boxes", "The checkboxes of a Markdown file." },
      ["plan.dependencies"] = { "wf.plan.dependencies", "Dependencies as people write them: `[1," },
      ["plan.expanded"] = { "wf.plan.expanded", "Phases that have been moved to files of" },
      ["plan.fences"] = { "wf.plan.fences", "Code fences that do not end where their" },
      ["plan.headings"] = { "wf.plan.headings", "Telling the headings that start a phase" },
      ["plan.items"] = { "wf.plan.items", "Plans in which each phase is a checkbox," },
      ["plan.labels"] = { "wf.plan.labels", "Lines of the form `**Label**: value`." },
      ["plan.markers"] = { "wf.plan.markers", "The words and signs with which people mark" },
      ["plan.progress"] = { "wf.plan.progress", "How a phase with a heading stands, and the" },
      ["plan.section"] = { "wf.plan.statements", "What the text of a phase says besides its" },
      ["plan.sections"] = { "wf.plan.sections", "Plans in which each phase is a heading and" },
      ["plan.slips"] = { "wf.plan.slips", "Broken fences, and lines that were surely" },
      ["plan.spans"] = { "wf.plan.spans", "Where the values of a JSON document stand" },
      ["ralph.settings"] = { "wf.ralph.settings", "The `ralph` settings. The modules under" },
      ["shell"] = { "wf.shell", "The shell that runs the commands which" },
      ["turns"] = { "wf.turns", "Lets branches of `wf.parallel` do" },
    },
  },
  {
    gives = "successor",
    copy = "alone",
    names = {
      ["plan.writer"] = { "wf.plan.writer", "Changing a plan's marks, and no other" },
    },
  },
  {
    gives = "successor",
    copy = "in_whole",
    names = {
      ["build.forecast"] = { "wf.build.forecast", "What a build would do: `--dry-run`, and" },
      ["build.iteration"] = { "wf.build.iteration", "Iterations: stretches of phases that share" },
      ["build.lanes"] = { "wf.build.dispatch", "Where phases run: in the checkout itself," },
      ["build.schedule"] = { "wf.build.schedule", "Which phase comes next." },
      ["build.summary"] = { "wf.build.summary", "The account of a build that its user reads" },
      ["cycle.planning"] = { "wf.planning.job", "The start and the end of `wf plan`:" },
      ["cycle.watch"] = { "wf.consult.watch", "Noticing which files an agent has changed," },
      ["cycle.verification"] = { "wf.verify", "Weighing a plan against the code: its" },
      ["ralph.failures"] = { "wf.ralph.failures", "Retry, Skip or Abort." },
      ["ralph.judges"] = { "wf.ralph.judges", "What a GSD plan must meet, beyond the" },
      ["ralph.preview"] = { "wf.ralph.preview", "`wf ralph --dry-run`." },
      ["cycle.phase_review"] = { "wf.review.phase", "`wf build --review`: another agent reads" },
    },
  },
  {
    gives = "facade",
    copy = "in_whole",
    names = {
      ["build"] = { "wf.build.session", "Opening and closing a build: the" },
      ["build.checkout"] = { "wf.workspace", "Taking charge of the user's checkout at" },
      ["build.finish"] = { "wf.build.finish", "After the last phase: test, and debug if" },
      ["build.people"] = { "wf.build.people", "What a build needs a person for." },
      ["build.phase"] = { "wf.task.loop", "One phase: prompt, agent, claim, checks," },
      ["build.records"] = { "wf.build.standing", "What a build has tried, as the journal" },
      ["gsd.checkpoints"] = { "wf.gsd.checkpoints", "The tasks of a GSD plan that need a" },
      ["ralph.pause"] = { "wf.ralph.pause", "`.planning/.pause`: no plan starts while" },
    },
  },
  {
    gives = "nothing",
    copy = "alone",
    names = {
      ["build.acceptance"] = { "wf.task.loop", "Recording an accepted phase: in the" },
      ["build.claim"] = { "wf.task.claim", "What an agent says of its own work. A" },
      ["build.edits"] = { "wf.build.edits", "What was changed in the plan's phases" },
      ["build.gates"] = { "wf.build.gates", "Which checks judge a build, and when each" },
      ["build.tree"] = { "wf.workspace", "A work tree: what has changed in it, and" },
      ["build.merging"] = { "wf.workspace", "Bringing a lane's work into the checkout," },
      ["build.oversight"] = { "wf.build.oversight", "Reading the plan again while agents have" },
      ["build.parking"] = { "wf.workspace", "Moving a phase's unaccepted work out of a" },
      ["build.recovery"] = { "wf.build.recovery", "Taking up a build where the session" },
      ["build.renumbering"] = { "wf.build.renumbering", "All that a run knows of a phase is kept by" },
      ["build.strays"] = { "wf.workspace", "Files that git was ignoring and that a" },
      ["build.verdict"] = { "wf.task.loop", "Weighing a claim against the evidence." },
    },
  },
}
