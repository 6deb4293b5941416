-- The `briefing` settings: what the agent of a task is told beside its prompt, as Jinja templates.

local wording = {
  ---The most bytes of the plan's background, your answers and other agents' notes together.
  max_bytes = 16000,
}

---The rules of the run, for each fresh conversation.
--- - `lane`: the number of the agent's work tree, if several agents are at work at once.
wording.rules = [[
How this run works:
- wf checks your work and then commits it. So do not commit, push or change branch, even where the project's own instructions say to.
- Whatever you start in the background ends with this call. Wait for any result that you need.
{% if lane %}
- You are one of several agents at work at once, each in a git work tree of its own. Yours is your working directory: change nothing outside it, and touch only what your task needs, since the results are merged. Ports, databases and other things outside the tree are shared.
{% endif %}
]]

---What the plan says outside its phases, for each fresh conversation.
--- - `path`: the plan's path.
--- - `background`: as much of that text as there is room for.
--- - `omitted`: the names of the sections that did not fit, as text.
--- - `companions`: a list of the paths of files that go with the plan.
wording.plan = [[
{% if background %}
What {{ path }} says outside its phases. Keep to its goal and constraints, but do only what you were asked to:

<plan-background>
{{ background }}
</plan-background>
{% endif %}
{% if omitted %}
There was no room here for these parts of {{ path }}: {{ omitted }}.
{% endif %}
{% if companions %}

These files go with the plan. Read those that bear on your work:
{% for companion in companions %}
- {{ companion }}
{% endfor %}
{% endif %}
]]

---The answers and notes that the conversation has not seen yet.
--- - `answers`: a list of your answers to blocked phases, each with its question.
--- - `notes`: a list of the notes that earlier agents left.
--- - `path`: a file that has them all, if some did not fit.
wording.logbook = [[
{% if answers %}
The person has decided the following, which holds for all phases:
{% for answer in answers %}

{{ answer }}
{% endfor %}

{% endif %}
{% if notes %}
Agents that worked here before you left these notes:
{% for note in notes %}

{{ note }}
{% endfor %}

{% endif %}
{% if path %}
There was no room here for all the answers and notes in full. They are in {{ path }}.
{% endif %}
]]

---Passes on what has come in since the agent started.
--- - `messages`: those from `wf tell`. Each has `text`, and `is_passed_on` if it was for all agents and another has had
---   it.
--- - `added`: text that was added to the phase in the plan, if any.
wording.messages = [[
{% for message in messages %}
{% if message.is_passed_on %}
The person who runs this has sent a message to all its agents, and another has had it already. Keep to it where it bears on your work:
{% else %}
The person who runs this has sent you a message. Where it differs from your other instructions, follow the message:
{% endif %}

<message>
{{ message.text }}
</message>

{% endfor %}
{% if added %}
This has been added to the text of your task since you were given it. Unless you wrote it yourself, it is part of the task:

<added>
{{ added }}
</added>
{% endif %}
]]

---Calls an agent back to read a new message before its work is accepted.
wording.recall = [[
Before your work is accepted you must see what has come in meanwhile, which is below. Your work is still in the files: change it if need be.
Then end your final message as you were first asked to, with an account of the whole of the work.
]]

---Answers a `<phase-status>` tag that holds an unknown word.
--- - `word`: that word.
wording.unknown_status = [[
Your phase-status tag said `{{ word }}`, which is not one of done, partial, no-change and blocked. Give the tag again, with one of those.
]]

---Asks for a commit subject, if `build.commit_subject` uses one.
wording.subject = [[
Suggest the subject of the commit too, in this project's style and within 72 characters: <commit-subject>TEXT</commit-subject>
]]

---What the agent of a phase or a task is told beside its prompt. See docs/briefing.md.
return wf.settings("briefing", wording, {
  max_bytes = "count",
  rules = "template",
  plan = "template",
  logbook = "template",
  messages = "template",
  unknown_status = "template",
})
