-- The `briefing` settings: what the agent of a task is told beside its prompt, as Jinja templates.

local wording = {
  max_bytes = 16000, -- of the plan's own text, the person's answers and the notes together
}

wording.rules = [[
How this run works:
- wf checks your work and then commits it. So do not commit, push or change branch, even where the project's own instructions say to.
- Whatever you start in the background ends with this call. Wait for any result that you need.
{% if lane %}
- You are one of several agents at work at once, each in a git work tree of its own. Yours is your working directory: change nothing outside it, and touch only what your task needs, since the results are merged. Ports, databases and other things outside the tree are shared.
{% endif %}
]]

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

wording.recall = [[
Before your work is accepted you must see what has come in meanwhile, which is below. Your work is still in the files: change it if need be.
Then end your final message as you were first asked to, with an account of the whole of the work.
]]

wording.unknown_status = [[
Your phase-status tag said `{{ word }}`, which is not one of done, partial, no-change and blocked. Give the tag again, with one of those.
]]

wording.subject = [[
Suggest the subject of the commit too, in this project's style and within 72 characters: <commit-subject>TEXT</commit-subject>
]]

return wf.settings("briefing", wording, {
  max_bytes = "count",
  rules = "template",
  plan = "template",
  logbook = "template",
  messages = "template",
  unknown_status = "template",
})
