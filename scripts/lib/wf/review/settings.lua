-- The `branch_review` settings. Every build loads them, so this file needs nothing of the review itself.

local at_least_one = require("wf.at_least_one")

local COMMITS = [[
The person may have changed their mind since the objective was written. Where a commit says that they asked for something else,
that difference alone is no defect. What a commit claims about the code is for you to check.

<commits>
{{ commits }}
</commits>
]]

local REVIEW = [[
Review the branch {{ branch }} as a whole, as you would before merging it. Its work is in the files. Change nothing.
Look for what is wrong, unsafe or missing against the objective, for parts that do not fit together, and for tests or
checks that were weakened. Read the code around the diff before you object. Reject it only for defects of this branch
that must be mended, not for taste. For each, give the file, the line, and an input that shows it.

<objective>
{{ objective }}
</objective>

]] .. COMMITS .. [[

<files>
{{ files }}
</files>
{% if earlier %}

Earlier rounds found these. See that the fixes hold, and do not raise a dismissed one again without new evidence:
{% for finding in earlier %}
- {{ finding.title }} ({{ finding.file }}) is {{ finding.status }}: {{ finding.problem }} {{ finding.reason }}
{% endfor %}
{% endif %}
{% if parts > 1 %}

The diff is long, so it is reviewed in {{ parts }} parts. This is part {{ part }}; the others have their own reviews.
{% endif %}

<diff>
{{ diff }}
</diff>
]]

local CHECK = [[
Reviewers have read the branch {{ branch }} (`git diff {{ base }} HEAD`), and reviewers are often wrong. Check each of
their findings against the code as it is now. Change nothing.

<objective>
{{ objective }}
</objective>

]] .. COMMITS .. [[

<reviews>
{{ reviews }}
</reviews>
{% if earlier %}

Earlier rounds found these. One that is raised again keeps its title, word for word:
{% for finding in earlier %}
- {{ finding.title }} ({{ finding.status }})
{% endfor %}
{% endif %}

List every distinct finding once, the most serious first. Confirm one only if you have read the code and seen the
defect, it belongs to this branch, and it must be mended before a merge. Do not confirm a matter of taste.
]]

local MEND = [[
A review of this branch found a defect{% if file %} in {{ file }}{% endif %}:

<finding>
{{ problem }}
{% if reason %}

{{ reason }}
{% endif %}
</finding>

See for yourself that it is real. Mend it at its cause, add a test that shows it where the project has tests, and
change nothing else. If it is not real, or has been mended already, change nothing and say why.

This is what the branch is for:

<objective>
{{ objective }}
</objective>
]]

---`wf review`, and `wf build --review-branch`. See docs/review.md.
return wf.settings("branch_review", {
  ---Review the branch in every build, once its tests pass.
  in_build = false,
  ---The most rounds of review. The last one mends nothing.
  max_iterations = 3,
  ---The most findings to mend in one round, the most serious first.
  max_fixes = 10,
  ---A diff that is longer than this is reviewed in parts.
  part_bytes = 200000,
  ---A diff that needs more parts of `part_bytes` than this is refused.
  max_parts = 10,
  ---Git pathspecs of files that reviewers are told of, but not shown.
  leave_out = { "*.lock", "*package-lock.json", "*pnpm-lock.yaml", "*go.sum" },
  ---Asks a reviewer to review the branch.
  --- - `branch`: its name.
  --- - `objective`: what the branch is for, which is usually its plan.
  --- - `commits`: the messages of its commits, as text.
  --- - `files`: the changed files, as text.
  --- - `diff`: the diff, or one part of it.
  --- - `part`, `parts`: the number of that part, and how many there are.
  --- - `earlier`: the findings of earlier rounds, each with `title`, `file`, `status`, `problem` and `reason`.
  review_prompt = REVIEW,
  ---Asks another agent to confirm or dismiss each of the reviewers' findings.
  --- - `branch`, `base`: the branch, and the commit that it starts from.
  --- - `objective`: what the branch is for, which is usually its plan.
  --- - `commits`: the messages of its commits, as text.
  --- - `reviews`: what the reviewers wrote.
  --- - `earlier`: the findings of earlier rounds, each with `title`, `file`, `status`, `problem` and `reason`.
  check_prompt = CHECK,
  ---Asks an agent to mend one confirmed finding.
  --- - `problem`: what is wrong.
  --- - `file`: where; empty if it is about no one file.
  --- - `reason`: what the agent that confirmed it saw in the code.
  --- - `objective`: what the branch is for, which is usually its plan.
  mend_prompt = MEND,
}, {
  ---The commit or branch to compare with, as `BASE` in `wf review BASE`. It applies in a build too.
  base = "string",
  max_iterations = at_least_one,
  max_fixes = at_least_one,
  part_bytes = at_least_one,
  max_parts = at_least_one,
  review_prompt = "template",
  check_prompt = "template",
  mend_prompt = "template",
})
