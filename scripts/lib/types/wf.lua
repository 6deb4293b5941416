---@meta
-- The API that the kernel gives to every script, as the global `wf`.

---Every error has this shape, whoever raised it. It can be concatenated and passed to `tostring`.
---@class wf.Error
---@field kind string A word for the kind of failure, such as `usage` or `script`.
---@field message string What went wrong.
---@field hint string? What to do about it.
---@field traceback string The calls that led to it.
---@field file string? The script that raised it.
---@field line integer? The line in that script.
---@field reason string? Why the run stops, as `--json` reports it.

---A workflow's argument. The first item is its name: `"plan"` is positional, `"--max-cost"` is `args.max_cost`.
---@class wf.Argument
---@field [1] string Its name.
---@field help string? Its line in `--help`.
---@field type "string"|"path"|"integer"|"number"|"duration"|"flag"|nil What its text is read as; `string` by default. A `path` is opened to `wf.fs`, and a `duration` becomes seconds.
---@field value string? The placeholder in `--help`.
---@field choices string[]? The only values that it takes.
---@field default any As it would be once parsed; a duration may be text.
---@field many boolean? Repeatable; the value is a list.
---@field optional boolean? A positional argument may be left out.
---@field setting string? The setting that it overrides, and takes its default from.
---@field conflicts string? An option that cannot be given with it.
---@field once boolean? Not carried over to a resume.
---@field yields boolean? For a library's argument: it is left out of a workflow that has its own of that name.
---@field inherits string[]? In a `wf.call`, it has the caller's value, unless it or one of these options is given.
---@field hidden boolean? Left out of `--help`.
---@field siblings boolean? For a path: open the rest of its directory too.

---What a workflow's script returns.
---@class wf.Workflow
---@field description string? Its line in `wf list`.
---@field args (string|wf.Argument|wf.Argument[])[]? Its command line. A string is a positional argument's name.
---@field needs string[]? Programs that must be on PATH.
---@field run (fun(args: table): any) Does the work. What it returns is the run's `result`.
---@field subject (fun(args: table): string?)? What it works on. An unfinished run with the same subject is continued.
---@field ephemeral boolean|(fun(args: table): boolean)|nil Record no run and take no lock.
---@field beside boolean|(fun(args: table): boolean)|nil It works only in work trees of its own, so other runs may use the checkout meanwhile. See docs/worktree.md.
---@field calls string[]? Workflows whose options it takes and passes on, besides those that its `wf.call`s name outright.
---@field validate fun()? Raises an error if the settings cannot work. It is called before `run`, and by `wf check`.

---@class wf
wf = {}

---The version of wf, such as `0.2.0`.
---@type string
wf.version = nil

---Refuses to go on in a wf that is older than `version`. Call it at the top of a script.
---@param version string Such as `"0.2"`.
function wf.requires(version) end

---Raises an error for a key of `options` that `types` lacks, or for a value of another type.
---@param name string The function that was given them.
---@param options table?
---@param types table<string, string> Such as `{ limit = "number", key = "string|number" }`.
function wf.check_options(name, options, types) end

---The run in progress. Its fields are set once `run` has been called.
---@class wf.Run
---@field id string? The run's id. It is absent for an ephemeral workflow, as is `dir`.
---@field dir string? The run's own directory, outside the project.
---@field workflow string The workflow's name.
---@field project string The project's root, or that of the work tree which the caller has entered.
---@field beside boolean Internal. The run does not hold the checkout.
---@field started_in string The folder that the run was started in, from the project's root, which is `.`. A resume keeps it.
---@field started_at number Internal. When the run was recorded.
---@field program string The path of the `wf` binary.
---@field resumed boolean Whether the run has been started before.
---@field follows_failure boolean Internal. The session before ended by failing.
---@field stopped_at number? When the last program of the session before ended, if that is known.
wf.run = {}

---Seconds that the run has been running, over all its resumes.
---@return number
function wf.run.elapsed() end

---@class wf.ExecOptions
---@field cwd string? The directory to run in; the project's root by default.
---@field env table<string, string|number|false>? Added to the environment; `false` removes a variable.
---@field stdin string? Its standard input, which is otherwise empty.
---@field timeout number|string? The time limit: seconds, or text such as `"15m"`; 0 is no limit.
---@field idle_timeout number|string? The longest time without output.
---@field on_line (fun(line: string): "finished"|"stop"|nil)? Each line of standard output. `"finished"` gives the program `linger` to exit; `"stop"` ends it now.
---@field on_json (fun(value: table): "finished"|"stop"|nil)? Each such line that is a JSON object or array.
---@field on_stderr (fun(line: string): "finished"|"stop"|nil)? Each line of standard error, likewise.
---@field linger number|string? How long a program may go on after a callback has returned `"finished"`; 5 seconds by default.
---@field notice_after number|string? Warn, once, if it takes this long.
---@field label string? Names it in warnings and in its log's file name.
---@field log boolean? `false` keeps no log.
---@field keep integer? How many bytes of the end of each stream the result holds; 1 MiB by default.
---@field merge_stderr boolean? Send standard error to standard output.
---@field record_changes boolean|table? Keep what it does to the files of its git work tree, for `wf test --from-run`. A table counts as `true`.
---@field keep_background boolean? Let what it leaves running live on, such as a build daemon.
---@field through table? Internal. The link to the place where it is to run.

---@class wf.ExecResult
---@field ok boolean It exited with 0, in time.
---@field code integer? Its exit code, if it exited.
---@field signal integer? The number of the signal that ended it, if one did.
---@field timed_out boolean It was ended for passing `timeout` or `idle_timeout`.
---@field deadline "total"|"idle"|nil Which limit it passed.
---@field lingered boolean It was ended after a callback had called it finished, or by `end_after`.
---@field stdout string Its standard output.
---@field stderr string Its standard error.
---@field truncated boolean Only the end of the output is here; all of it is in the log.
---@field log string? The file with its standard output. Input and standard error are beside it, as `.in` and `.err`.
---@field seconds number How long it ran.

---Runs a program, with no shell. Nothing that it starts outlives it. A non-zero exit is a result; a failed start raises.
---@param argv (string|number)[]
---@param options wf.ExecOptions?
---@return wf.ExecResult
function wf.exec(argv, options) end

---A program that is running. Keep it in a `<close>` variable, which ends it and all that it started.
---One branch at a time may `read` or `wait`, and only then are its output taken, its callbacks called and its deadlines enforced.
---@class wf.Child
---@field write fun(self: wf.Child, text: string): boolean Queues text for its input, without waiting. False if that is known to be closed.
---@field close_input fun(self: wf.Child) It sees the end of its input, after all that was written.
---@field read fun(self: wf.Child, timeout: number|string?): string?, string? The next line of its output; or nil and `"ended"` or `"timeout"`.
---@field wait fun(self: wf.Child): wf.ExecResult Waits for its end. The input is not closed for it.
---@field end_after fun(self: wf.Child, grace: number|string?) Ends it unless it exits within this time, which replaces its deadlines. Nil restores those.
---@field kill fun(self: wf.Child) Ends it, and all that it started.

---Starts a program as `wf.exec` does, and returns at once. Unless `stdin` is given, its input stays open.
---@param argv (string|number)[]
---@param options wf.ExecOptions?
---@return wf.Child
function wf.spawn(argv, options) end

---A name, or parts that are joined with `/`. One that starts with `/` is shared with the workflows that `wf.call` runs.
---@alias wf.Key string|number|(string|number)[]

---Runs `fn` until it has once returned, and remembers its value as JSON. A repeated key is an error.
---@generic T
---@param key wf.Key
---@param fn fun(step: { interrupted: boolean }): T?
---@return T
function wf.step(key, fn) end

---Runs the functions at once and returns their results in order, after every one has cleaned up; nil becomes `false`.
---The first error cancels the others, or with `drain` lets those that have begun finish; then it is raised.
---@param fns (fun(): any)[]
---@param options { limit: integer?, drain: boolean? }?
---@return any[]
function wf.parallel(fns, options) end

---Internal. How many branches of `wf.parallel` may be running beside the caller, itself included.
---@return integer
function wf.width() end

---Lets one branch of `wf.parallel` wait for another: `wait()` returns at the next `notify()`.
---@return { wait: fun(), notify: fun() }
function wf.signal() end

---Runs another workflow as a step of this one, with arguments as on the command line, and returns its result.
---@param name string
---@param words (string|number)[]?
---@param options { key: string?, settings: table? }? `key` is the step's, the name by default. `settings` hold until it returns.
---@return any
function wf.call(name, words, options) end

---`wf.call`, for a caller that has other work to get on with. If the workflow fails or pauses, that is returned, and
---its questions wait for no answer. A person's `wf stop` or `wf pause` goes through.
---@param name string
---@param words (string|number)[]?
---@param options { key: string?, settings: table? }?
---@return boolean ok
---@return any value Its result, or else a `wf.Error`, whose `kind` is `paused` for a pause.
function wf.try_call(name, words, options) end

---Internal. How the caller's workflow was started, apart from its positional arguments and those that count once.
---@return { workflow: string, options: table<string, string[]>, sets: string[] } invocation The words of each option, by its name.
function wf.invocation() end

---What the last line offers as the next thing to type, if the run ends as done. The latest call counts.
---@param text string
function wf.suggest(text) end

---Internal. Closing it lets another run have the folder.
---@class wf.Reservation
---@field folder string It outlives the run.
---@field work string Where in it the work tree belongs.
---@field given string Where in it files are kept as the checkout had them. `wf gc` takes their unchanged copies for no work.

---Internal. Takes the folder that is kept for the work tree of a branch.
---@param branch string
---@return wf.Reservation
function wf.reserve_tree(branch) end

---Internal. Makes `dir` the project's root for the caller, and the branches that it starts, until the result is closed.
---@param dir string
---@return table
function wf.relocate(dir) end

---Internal. Has `fn` called whenever a workflow has returned, in that one's scope.
---@param fn fun()
function wf.on_return(fn) end

---Internal. The run, or one `wf.call`.
---@class wf.Scope
---@field name string Empty for the run; otherwise the keys of the calls, joined with `/`.
---@field dir string? Its own directory, which need not exist yet. Absent in a run that is not recorded, and before `run`.
---@field locals table For state that lasts as long as this session of the scope.
---@field inheritance table The arguments that its calls inherit, which say what agent was chosen.
---@field workflow table? For the kernel, as are the next four.
---@field reference string?
---@field given table?
---@field sets string[]?
---@field is_impatient boolean?
---@field parent wf.Scope?
---@field root wf.Scope The run's.

---Internal. The caller's scope. The branches of `wf.parallel` inherit it.
---@return wf.Scope
function wf.scope() end

---@class wf.Question
---@field question string The text to show.
---@field key wf.Key? What the answer is remembered by; the question itself by default.
---@field choices string[]? The answers to offer.
---@field free_text boolean? Take an answer that is not one of the choices.

---Asks a person. With no terminal the run pauses, and `wf answer` continues it.
---@param question string|wf.Question
---@return string
function wf.ask(question) end

---Fails the run, unless it is caught. The kinds `usage`, `settings`, `script`, `plan` and `needs` are refusals (exit 2)
---until the run has done something. The reason `user_abort` exits with 130.
---@param failure string|wf.Error|{ message: string, kind: string?, hint: string?, reason: string?, context: table? }
---@return any
function wf.fail(failure) end

---Stops the run so that it can be resumed (exit 3; 0 if `expected`). `pcall` does not catch it. The hint is what to type next.
---@param pause string|{ message: string, hint: string?, reason: string?, expected: boolean? }?
function wf.pause(pause) end

---Whether `wf pause` has been typed. `wf.step` and `wf.sleep` obey it by themselves.
---@return boolean
function wf.pause_requested() end

---Internal. All that `wf tell` has left for the run, oldest first.
---@return { id: string, text: string, task: string? }[]
function wf.messages() end

---Internal. Runs `fn` and returns its value. Until then it calls `look` a few times a second.
---@generic T
---@param fn fun(): T
---@param look fun()
---@return T
function wf.meanwhile(fn, look) end

---Sets the run's result, or the part of it at a path of keys, so that there is one however the run stops.
---@param value any
---@param ... string|integer
function wf.result(value, ...) end

---Values in the run's journal, for a workflow that restores its state instead of replaying steps.
---@class wf.checkpoint
wf.checkpoint = {}

---Saves all the values or none; `wf.json.null` removes one. With `sync = false` it does not wait for the disk.
---@param values table<string, any>
---@param options { sync: boolean? }?
function wf.checkpoint.save(values, options) end

---The value that was last saved under `key` in this run, or nil.
---@param key string
---@return any
function wf.checkpoint.get(key) end

---The values of the run that this one replaces. Within a `wf.call`, those of that call and the shared ones.
---@return table<string, any>
function wf.checkpoint.previous() end

---Writes `checkpoint.json` in the run's directory, keeping the two before it. A `wf.call` has its own, below `calls/`.
---@param document table
---@return string? path
function wf.checkpoint.export(document) end

---Values that the project keeps from one run to the next.
---@class wf.memory
wf.memory = {}

---The value that some run in this project last kept under `key`, or nil.
---@param key string
---@return any
function wf.memory.get(key) end

---Keeps a value, which must be JSON, for later runs in this project.
---@param key string
---@param value any
function wf.memory.set(key, value) end

---`detail` shows only with `--verbose`, `progress` is overwritten on a terminal, and `--quiet` keeps the last two.
---@alias wf.Level "detail"|"progress"|"info"|"warn"|"output"

---Adds an event to the run's stream. `message` is shown as `level` says; other fields are data for displays.
---@param kind string
---@param fields table?
function wf.emit(kind, fields) end

---Shows a message, and keeps it in the run's events.
---@param message string
---@param level wf.Level? `info` by default; `print` uses `output`.
function wf.log(message, level) end

---What a settings file returns. `wf init` gives the editor its fields, and `wf config` lists them.
---@class (partial) wf.Settings

---What values a setting takes, where the type of its default does not say enough.
---@alias wf.SettingKind
---| "string" # Any text.
---| "number" # Any number.
---| "count" # A whole number, 0 or more.
---| "boolean" # `true` or `false`.
---| "duration" # Seconds, or text such as `"15m"`. The script gets seconds.
---| "list" # A list of strings.
---| string[] # One of these choices.
---| "template" # Text for `wf.render`, which may use the variables that its default uses.
---| { template_like: string } # A template that may use the variables of this text instead.
---| "function" # A function, which only a settings file can give.
---| "hook" # A function that is called after the one that an earlier settings file gave.
---| "table" # Any table, which replaces the one before.
---| "section" # A table of more settings, whose kinds are given by dotted names such as `"limit.most"`.
---| "map" # A table with any keys, which are merged.
---| "roster" # A map that refuses a new key which looks like a misspelling.
---| (fun(value: any): any, string?) # Your own test. It returns the value to use, or nil and what it expected.

---Declares a section of settings, at the top of a script.
---`defaults` is changed in place by settings files, `--set` and flags, and returned.
---A value must have its default's type, or the kind that `kinds` gives for its key.
---@generic T: table
---@param name string
---@param defaults T
---@param kinds table<string, wf.SettingKind>|"list"|nil
---@return T
function wf.settings(name, defaults, kinds) end

---The names of the libraries below `prefix`: `wf.modules("agents")` has `"claude"`.
---@param prefix string
---@return string[]
function wf.modules(prefix) end

---Files in the project, its git directory, the run's directory and paths named on the command line.
---Relative paths start from the project.
---@class wf.fs
wf.fs = {}

---The content of a file. It is an error if the file cannot be read.
---@param path string
---@return string
function wf.fs.read(path) end

---Reads a file by its path from the calling script, such as a prompt that is shared along with it.
---@param path string
---@return string
function wf.fs.read_beside(path) end

---Replaces the file atomically, keeping its mode and any link to it, and creates missing directories.
---@param path string
---@param text string
function wf.fs.write(path, text) end

---Copies one file of any size with its mode and modification time, and creates missing directories.
---It does not wait for the disk.
---@param from string
---@param to string
function wf.fs.copy(from, to) end

---Whether there is a file or a directory at the path.
---@param path string
---@return boolean
function wf.fs.exists(path) end

---Describes a file or a directory; nil if there is none.
---@param path string
---@return { kind: "file"|"directory", size: integer, modified: number, executable: boolean }?
function wf.fs.stat(path) end

---A fingerprint of the file's content, kind and execute bit; nil if it is absent.
---@param path string
---@return string?
function wf.fs.hash(path) end

---The sorted names in a directory.
---@param path string?
---@return string[]
function wf.fs.list(path) end

---The sorted paths of all files below a directory, leaving out `.git` and anything named in `skip`.
---@param path string?
---@param options { skip: string[]? }?
---@return string[]
function wf.fs.walk(path, options) end

---Removes a file, a link or a whole directory, read-only parts included, if it is there.
---@param path string
function wf.fs.remove(path) end

---The absolute form of a path.
---@param path string
---@return string
function wf.fs.absolute(path) end

---The path from the project's root if it is inside; otherwise absolute.
---@param path string
---@return string
function wf.fs.relative(path) end

---Strict JSON: a gap in a list, mixed keys, NaN and bytes that are not UTF-8 are errors.
---@class wf.json
wf.json = {}

---Stands for `null` in an array and when writing. A field that is `null` reads as nil.
---@type userdata
wf.json.null = nil

---The value as JSON text.
---@param value any
---@param options { pretty: boolean? }?
---@return string
function wf.json.encode(value, options) end

---The value that JSON text stands for.
---@param text string
---@return any
function wf.json.decode(text) end

---What is wrong with JSON text by a JSON Schema; nothing, if it fits.
---@param text string
---@param schema table
---@return string[]
function wf.json.problems(text, schema) end

---Marks a table as a list, so that it is `[]` when it is empty.
---@param list any[]?
---@return any[]
function wf.json.array(list) end

---@class wf.yaml
wf.yaml = {}

---The value that YAML text stands for. A number with a leading zero, such as `02`, stays a string.
---@param text string
---@return any
function wf.yaml.decode(text) end

---A part of a Markdown document. Positions are in bytes, as `string.sub` takes them.
---@class wf.Block
---@field kind "heading"|"paragraph"|"item"|"code"|"html"|"front_matter" What it is.
---@field line integer The line on which it starts.
---@field from integer Its first byte.
---@field to integer Its last byte.
---@field text string As written for a heading, a paragraph or an item's first paragraph; the content for the rest.
---@field text_from integer? Where that text stands in the source.
---@field text_to integer? Where that text ends.
---@field depth integer How many list items enclose it.
---@field quoted boolean? It is inside a block quote.
---@field level integer? A heading's.
---@field info string? A fence's info string.

---@class wf.markdown
wf.markdown = {}

---The CommonMark blocks of a document, in order.
---@param text string
---@return wf.Block[]
function wf.markdown.outline(text) end

---Internal. Text as one line of Markdown that stays text, and that makes a forge notify nobody.
---@param text string
---@return string
function wf.markdown.escape(text) end

---Fills in a Jinja template. Printing a variable that is not there is an error.
---@param template string
---@param values table
---@return string
function wf.render(template, values) end

---One match of a regular expression.
---@class wf.Match
---@field text string The text that matched.
---@field from integer Its first byte.
---@field to integer Its last byte.
---@field [integer] string|false The groups.

---Regular expressions, in the syntax of Rust's regex crate. Unlike Lua's patterns they are fast on any text.
---@class wf.re
wf.re = {}

---The first match, or nil.
---@param text string
---@param pattern string
---@return wf.Match?
function wf.re.find(text, pattern) end

---Every match, in order.
---@param text string
---@param pattern string
---@return wf.Match[]
function wf.re.find_all(text, pattern) end

---Replaces every match; `${1}` in the replacement is the first group.
---@param text string
---@param pattern string
---@param replacement string
---@return string
function wf.re.replace(text, pattern, replacement) end

---A pattern that matches exactly this text.
---@param text string
---@return string
function wf.re.escape(text) end

---@class wf.text
wf.text = {}

---SHA-256, in hexadecimal.
---@param text string
---@return string
function wf.text.hash(text) end

---A command line that a shell reads back as the same words.
---@param words string[]
---@return string
function wf.text.quote(words) end

---Internal. The first of `names` that is at most one slip of the keyboard away from `word`.
---@param word string
---@param names string[]
---@return string?
function wf.text.slip_of(word, names) end

---The text without white space at either end.
---@param text string
---@return string
function wf.text.trim(text) end

---The text without terminal escapes and control characters.
---@param text string
---@return string
function wf.text.printable(text) end

---At most the first `bytes`, cut between characters, with an ellipsis if there was more.
---@param text string
---@param bytes integer
---@return string
function wf.text.head(text, bytes) end

---At most the last `bytes`, likewise.
---@param text string
---@param bytes integer
---@return string
function wf.text.tail(text, bytes) end

---Seconds since the Unix epoch.
---@return number
function wf.now() end

---Waits for some seconds, or for a duration such as `"5m"`.
---@param seconds number|string
function wf.sleep(seconds) end

---@class wf.time
wf.time = {}

---UTC, as `2030-01-01T00:00:00Z`.
---@param time number? Now by default.
---@return string
function wf.time.iso(time) end

---Local time in a `strftime` format.
---@param format string
---@param time number? Now by default.
---@return string
function wf.time.format(format, time) end

---Reads ISO 8601, or the `strptime` format given. A time with no zone is local.
---@param text string
---@param format string?
---@return integer?
function wf.time.parse(text, format) end

---Seconds as `3m 20s`.
---@param seconds number
---@return string
function wf.time.span(seconds) end

---Reads a duration such as `90s` or `2h`.
---@param text string
---@return number?
function wf.time.seconds(text) end

---The value of an environment variable, or nil.
---@param name string
---@return string?
function wf.env(name) end

---The path of a program on PATH.
---@param program string
---@return string?
function wf.which(program) end
