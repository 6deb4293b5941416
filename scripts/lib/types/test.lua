---@meta test
-- What `require("test")` gives a file that `wf test` runs.

---What a scripted agent or program does when it is called.
---@class test.Reply
---@field text string? The agent's final message, or a program's standard output.
---@field value any Instead of `text`: an answer as JSON, for a call with a `schema`.
---@field tools { name: string, input: table? }[]? The tools of the call that it uses first, in order.
---@field files table<string, string|false>? Written in its working directory; `false` removes one.
---@field sh string? A shell command that it runs there. If that fails, so does the test.
---@field tokens integer? Used by this call.
---@field context integer? The size of the conversation; Claude and ACP agents report it.
---@field cost number? Of this call, in US dollars; Claude, OpenCode and ACP agents report it.
---@field takes number|string? How far the call moves the clock.
---@field error "usage_limit"|"unavailable"|"credentials"|"account"|"model"|"overflow"|"lost_conversation"|"budget"|"timeout"|"crash"|"failed"|nil It fails in this way.
---@field resets_in number|string? When a usage limit ends.
---@field events (table|string)[]|string? Its whole standard output instead: lines, with tables as JSON.
---@field stderr string? Its standard error.
---@field code integer? The exit code.
---@field answers (fun(line: string): string?)? For a program started by `wf.spawn`: what it says to each line, until its input ends.
---@field hang boolean? It never answers.
---@field interrupt "INT"|"TERM"|"HUP"|"KILL"|nil It sends `wf` this signal instead of answering.

---One call of a scripted agent or program.
---@class test.Call
---@field number integer Its place in `t.calls`.
---@field program string The program's name.
---@field argv string[] Its command line.
---@field prompt string Its standard input.
---@field lines string[]? What it has read from an input that stays open.
---@field tool_results { ok: boolean, text: string }[]? What the reply's `tools` gave.
---@field cwd string Its working directory.
---@field env table<string, string> Its environment.
---@field time number When it was called, by the test's clock.
---@field role string? The role of an agent call.
---@field phase string? The id of the phase or task.
---@field attempt integer? The number of the attempt, from 1.
---@field model string? The model that was asked for.
---@field conversation string? The id of the conversation.
---@field resumed boolean It continues an earlier conversation.

---A string is short for `{ text = ... }`.
---@alias test.Answer string|test.Reply|fun(call: test.Call): string|test.Reply|nil

---One answer for every call, or a list with one for each in turn.
---@alias test.Replies test.Answer|test.Answer[]

---How a `wf` command ended.
---@class test.Run
---@field code integer? The exit code; absent if it was killed.
---@field status "done"|"paused"|"failed"|nil As `--json` reports it.
---@field reason string? Why the run stopped, as `--json` reports it.
---@field result any What the workflow returned.
---@field error wf.Error? Why it failed.
---@field id string? The run's id.
---@field dir string? The run's directory.
---@field output string What a person would have read.
---@field stdout string Standard output alone.
---@field json any Standard output, if it is JSON.
---@field calls test.Call[] Those made during this command.
---@field events table[] The run's event stream.
---@field errors table[] The entries of the project's error log.

---What a test is given. `wf.fs`, `wf.exec` and libraries work on its scratch repository; `wf.sleep` moves its clock.
---@class test.Context
---@field calls test.Call[] Every call of a scripted agent or program so far.
---@field dir string The directory of the test's file.
local t = {}

---Writes files; `false` removes one, and one that begins with `#!` is executable.
---@param files table<string, string|false>
function t.write(files) end

---Writes files, and commits everything.
---@param files table<string, string|false>?
---@param message string?
function t.commit(files, message) end

---Runs a shell command, which must succeed, and returns its trimmed output.
---@param command string
---@return string
function t.sh(command) end

---The text of a file, by its path from the test's own.
---@param path string
---@return string
function t.fixture(path) end

---Changes settings for `t.run`, `t.resume` and the libraries that the test requires.
---@param values table As a settings file returns them, but without functions. An empty list is `wf.json.array()`.
function t.settings(values) end

---Changes the environment of later commands; `false` removes a variable.
---@param variables table<string, string|number|false>
function t.env(variables) end

---Scripts the agents, or only those called in one role.
---@param role string
---@param replies test.Replies
---@overload fun(replies: test.Replies)
function t.agent(role, replies) end

---Scripts one program, such as `gh` or `codex`, or one whole shell command, such as `npm test`.
---@param name string
---@param replies test.Replies
function t.program(name, replies) end

---Puts the repository and the clock as they were when a run began, and answers calls as they were answered in it.
---@param recording string A directory that `wf test --from-run` wrote, by its path from the test's own.
function t.replay(recording) end

---`wf run WORKFLOW ...`
---@param workflow string
---@param ... string|number|string[]
---@return test.Run
function t.run(workflow, ...) end

---`wf resume ...`
---@param ... string|number|string[]
---@return test.Run
function t.resume(...) end

---`wf answer TEXT`
---@param text string
---@return test.Run
function t.answer(text) end

---Any `wf` command, just as it is given.
---@param ... string|number|string[]
---@return test.Run
function t.wf(...) end

---Tables are compared by what they hold.
---@param actual any
---@param expected any
function t.equal(actual, expected) end

---Like `t.equal`, but tables may have fields that `expected` does not name.
---@param actual any
---@param expected any
function t.like(actual, expected) end

---A string holds this text, or a list an item like this one.
---@param whole string|any[]
---@param part any
function t.contains(whole, part) end

---The opposite of `t.contains`.
---@param whole string|any[]
---@param part any
function t.lacks(whole, part) end

---The function raises an error, or pauses, with `part` in its message.
---@param fn function
---@param part string?
---@return wf.Error
function t.raises(fn, part) end

---Declares a test.
---@param name string
---@param fn fun(t: test.Context)
local function test(name, fn) end

return test
