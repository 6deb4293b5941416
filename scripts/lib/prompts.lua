-- What the build says to agents, as Jinja templates. Replace one in a settings file: `return { prompts = { phase = "..." } }`.

---@class prompts
local prompts = {}

---Asks the agent to build one phase. A script's task has a prompt of its own instead.
--- - `id`, `title`, `body`: the phase's number, title and text.
--- - `plan`: the plan's path.
--- - `attempt`: the number of this attempt, from 1.
--- - `checks`: a list of the commands that must pass.
--- - `feedback`: why the phase has come back, if it has: the text of `prompts.rejected`, `prompts.partial` or
---   `briefing.recall`.
--- - `interrupted`: true if an earlier try was cut short.
--- - `question`, `answer`: what you were asked about this phase and what you said, if anything.
--- - `claim`: the text of `prompts.claim`. Keep it, or the agent will not know how to report.
prompts.phase = [[
Implement phase {{ id }}: {{ title }}

It is one phase of the plan in {{ plan }}. Do this phase and no other.

<phase>
{{ body }}
</phase>
{% if attempt > 1 %}

This is attempt {{ attempt }}.
{% endif %}
{% if interrupted %}

An earlier try was interrupted. Its work is still in the files: look at it and carry on from there.
{% endif %}
{% if question %}

A person was asked: {{ question }}
Their answer: {{ answer }}
{% endif %}
{% if feedback %}

{{ feedback }}
{% endif %}
{% if checks %}

The phase is accepted only if these commands pass. Run them yourself first, and do not weaken them or the tests:
{% for check in checks %}
- {{ check }}
{% endfor %}
{% endif %}

Leave the plan's boxes and markers alone, and leave your work uncommitted: wf checks it, records it and commits it.
Nobody is watching, so decide small things yourself.

{{ claim }}
]]

---Tells the agent of a phase or a task how to end its final message. It shows the tag with a placeholder, so that an
---agent which echoes its prompt has claimed nothing.
prompts.claim = [[
End your final message with a short account of the change and then the tag <phase-status>STATUS</phase-status>,
with one of these words in place of STATUS:
- done: the phase is complete.
- partial: you made progress and there is more to do; you will be asked to go on.
- no-change: nothing needed changing; say why.
- blocked: you cannot go on without a person; put your question just before the tag.
The account becomes the body of the commit's message, for a reviewer who has not seen this conversation. Say in plain prose
what the whole change does and why, and name anything that the person asked for beyond the plan or against it. Do not address
the person there, or list the checks that you ran: wf adds those.
Before the tag you may add <notes>TEXT</notes> with what the agents of later phases must know and the code does not tell them,
and <for-you>TEXT</for-you> with what the person must do, check or decide. Leave out either if there is nothing to say.
]]

---Asks once more, after a final message with no `<phase-status>` tag.
prompts.no_claim = "Your last message had no phase-status tag. Finish the phase if need be, then give the tag."

---Asks the agent to go on, after it has reported its work as partly done.
prompts.partial = "You reported this phase as partly done. That work is in place: carry on with the rest."

---Says why the last attempt was not accepted.
--- - `problem`: the reason, such as a failed check with its output.
prompts.rejected = [[
The last attempt was not accepted, and its work is still in the files. Mend this:

{{ problem }}
]]

---Tells a fresh conversation where the build stands.
--- - `summary`: what has been built so far.
--- - `path`: the file with the summary of the last iteration, if there is one.
prompts.briefing = [[
This is a fresh conversation. For background, here is where the build stands{% if path %} (see also {{ path }}){% endif %}:

<summary>
{{ summary }}
</summary>
]]

---Asks for a fix when checks fail after the last phase.
--- - `plan`: the plan's path.
--- - `problem`: what failed, with its output.
prompts.debug = [[
Fix the project's failing checks.

Every phase of the plan in {{ plan }} has been built, but this is wrong:

{{ problem }}

Find the cause and mend it. Do not weaken the checks or the tests, and leave your work uncommitted.
]]

---What a build says to its agents.
return wf.settings("prompts", prompts, {
  phase = "template",
  rejected = "template",
  briefing = "template",
  debug = "template",
})
