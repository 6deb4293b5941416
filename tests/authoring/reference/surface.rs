//! Which functions and types are public, and on which page of the reference each is.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::authoring::annotations::{Item, Kind, parse};
use crate::authoring::{lua_files, source};

pub struct Page {
    pub file: &'static str,
    pub title: &'static str,
    pub introduction: &'static str,
    pub parts: &'static [Part],
}

pub enum Part {
    /// All that `scripts/lib/types` declares for the global `wf`, but what is marked `Internal.`
    Kernel,
    /// Likewise for `require("test")`.
    Testing,
    /// A library's name, the variable that usually holds it, and its public functions and types.
    /// A name without a dot is a member of that variable, and `Class(a,b)` has only those fields in public.
    Library(&'static str, &'static str, &'static str),
    /// A heading, and the types below it.
    Types(&'static str, &'static str),
}

use Part::{Kernel, Library, Testing, Types};

pub const PAGES: [Page; 9] = [
    Page {
        file: "hooks.md",
        title: "Hooks and formulas",
        introduction: "The functions that a settings file can give. [Change the build](../change-the-build.md) has examples.",
        parts: &[
            Library("hooks", "hooks", "hooks Phase Call"),
            Library("context", "context", "estimate limit is_full is_crowded advise Sample"),
        ],
    },
    Page {
        file: "wf.md",
        title: "The global `wf`",
        introduction: "Every script has it, with no `require`. [Scripting](../scripting.md) explains how the parts fit together.",
        parts: &[Kernel],
    },
    Page {
        file: "tasks.md",
        title: "Tasks and work trees",
        introduction: "Work that is checked and then committed. [Tasks](../tasks.md) has examples.",
        parts: &[
            Library("wf.task", "task", "run each best Spec Options BestOptions Change Result"),
            Library("wf.worktree", "worktree", "use enter Spec Tree"),
        ],
    },
    Page {
        file: "agent.md",
        title: "Calling an agent",
        introduction: "One call, with no checks and no commit. [Calling an agent from a script](../agent-calls.md) has examples.",
        parts: &[Library(
            "agent",
            "agent",
            "args choose call inbox has_budget Agent(name,model) Conversation(id) \
             Call(role,prompt,system,briefing,conversation,read_only,max_turns,tools,schema,inbox,args,patient,cwd,env,timeout,task) \
             Reply(text,value,error,conversation_id,context,tokens,cost,stderr,log,complete,conversation_cost,conversation_tokens,facts) \
             Error(kind,message,reset_at) ErrorKind Inbox(messages)",
        )],
    },
    Page {
        file: "libraries.md",
        title: "Checks, git, lists and plans",
        introduction: "Small libraries that most workflows have a use for.",
        parts: &[
            Library("checks", "checks", "detect run explain Options(cwd,env,task) Result"),
            Library("git", "git", "run try split status changed Options Status"),
            Library("list", "list", "map filter find pluck concat set keys show"),
            Library(
                "plan",
                "plan",
                "args read next mark Plan(path,dialect,phases,by_id,checks,warnings) \
                 Phase(id,title,path,line,body,status,depends_on,tasks,marks,checks,question,proof,index,after) Status",
            ),
            Library("plan.graph", "graph", "waves"),
        ],
    },
    Page {
        file: "build.md",
        title: "The parts of a build",
        introduction: "`wf build` and `wf ralph` are made of these. `wf eject build` gives you a script that uses them.",
        parts: &[
            Library(
                "wf.build",
                "builds",
                "args review_arg subject is_beside enter branch redo_command open forecast reviewers check_states run \
                 introduce has_work next_phase dispatch implement has_failed unblock begin_iteration end_iteration \
                 is_full roll_over is_stuck give_up report_omissions test debug conclude ending_args add_review_state \
                 check_endings publish build.Build(args,agent,judges,plan,problem) build.StateFunction build.Judge \
                 build.Change(phase,attempt) build.Crew",
            ),
            Library("machine", "machine", "start go Position"),
            Library(
                "wf.gsd",
                "gsd",
                "judges subject enter open forecast wait start_afresh should_retry recall_skips report_skips",
            ),
        ],
    },
    Page {
        file: "workflows.md",
        title: "The parts of the other workflows",
        introduction: "Planning, verification, review, pull requests, the error log and audits. To see a library in use, \
                       eject its workflow, as in `wf eject plan`.",
        parts: &[
            Library(
                "wf.planning",
                "planning",
                "args config_arg aggregations prompts subject request seat ask new_topic topic_of research add_report \
                 write change split hand_over open begin adopt review decide revise build TopicOptions \
                 Topic(dir,objective,reports) Draft(path) Job(args,objective,imported,planner,researcher,limit) \
                 Decision review.Outcome(verdict,reviews) consult.Seat(agent) migration.Session(objective)",
            ),
            Library("wf.verify", "verification", "open verify should_fix fix verify.Job(path) verify.Finding"),
            Library(
                "wf.review",
                "reviews",
                "args is_beside open enter look mend conclude review.Job(branch,base,limit,findings) review.Finding \
                 review.Result",
            ),
            Library(
                "wf.pr",
                "prs",
                "args is_beside open publish wait mend pr.Job(branch,commit,request) pr.Request(number,url) pr.Check \
                 pr.Result",
            ),
            Library("wf.errors", "errors", "args survey show summary plan_fix Survey Group"),
            Library("wf.audit", "audit", "Rule Finding"),
        ],
    },
    Page {
        file: "extensions.md",
        title: "Adapters, dialects and places",
        introduction: "What one file must return to add [an agent](../adapters.md), [a format of plans](../new-dialect.md) or \
                       [somewhere to run commands](../new-place.md).",
        parts: &[
            Types(
                "Adapters",
                "agent.Adapter(command,read,tell,cancel,read_stderr,finish,interactive,takes,reports,slash_commands,program,install,login,api_key,implies_done) \
                 agent.Takes(system,tools,directory,read_only) agent.Request(system,args,model,conversation_id,server,directory) \
                 agent.Command(argv,stdin,opening,env) agent.Report agent.Send",
            ),
            Types(
                "Dialects",
                "plan.Dialect plan.Reader(plan,variant,open,add,warn) plan.Source plan.Mark plan.Completion",
            ),
            Library("plan.source", "sources", "lines line_at mark refuse"),
            Types(
                "Places",
                "places.Kind places.Handle(target,name,shown) places.View(mounts,is_offline) places.Mount(path,is_writable)",
            ),
        ],
    },
    Page {
        file: "test.md",
        title: "Tests",
        introduction: "What a test of `wf test` can do. [Testing](../testing.md) has examples.",
        parts: &[Testing],
    },
];

/// Each public library's name, with the variable that usually holds it.
pub fn libraries() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGES.iter().flat_map(|page| page.parts).filter_map(|part| match part {
        Library(module, variable, _) => Some((*module, *variable)),
        Testing => Some(("test", "test")),
        Kernel | Types(..) => None,
    })
}

pub fn is_internal(text: &str) -> bool {
    text.starts_with("Internal.")
}

static ANNOTATED: LazyLock<Vec<(PathBuf, Vec<Item>)>> =
    LazyLock::new(|| lua_files("scripts/lib").into_iter().map(|path| (path.clone(), parse(&source(path)))).collect());

impl Part {
    pub fn heading(&self) -> String {
        match self {
            Kernel => "Functions and types".to_owned(),
            Testing => "`local test = require(\"test\")`".to_owned(),
            Library(module, variable, _) => format!("`local {variable} = require(\"{module}\")`"),
            Types(heading, _) => (*heading).to_owned(),
        }
    }

    /// Functions come before types, so that `agent.call` and not `agent.Call` has the plain anchor.
    pub fn items(&self) -> Vec<Item> {
        let mut items = match self {
            Kernel => declared(|name| name.starts_with("wf")),
            Testing => declared(|name| !name.starts_with("wf")),
            Library(module, variable, public) => {
                let own = members_of(module, variable);
                let qualified = |entry: &str| match entry.split('(').next().unwrap() {
                    name if name.contains('.') || name == *module => entry.to_owned(),
                    _ => format!("{variable}.{entry}"),
                };
                public.split_whitespace().map(|entry| pick(&qualified(entry), &own)).collect()
            }
            Types(_, public) => public.split_whitespace().map(|entry| pick(entry, &[])).collect(),
        };
        items.retain(|item| !item.text.first().is_some_and(|text| is_internal(text)));
        items.iter_mut().for_each(|item| item.members.retain(|member| !is_internal(&member.text)));
        items.sort_by_key(Item::is_type);
        items
    }
}

/// What the type definitions declare, the main file first.
fn declared(is_wanted: fn(&str) -> bool) -> Vec<Item> {
    let mut files = Vec::from_iter(ANNOTATED.iter().filter(|(path, _)| path.parent().unwrap().ends_with("lib/types")));
    files.sort_by_key(|(path, _)| !path.ends_with("wf.lua"));
    files.into_iter().flat_map(|(_, items)| items).filter(|item| is_wanted(&item.name)).cloned().collect()
}

/// The functions and values of a library, named as members of `variable`.
fn members_of(module: &str, variable: &str) -> Vec<Item> {
    let file = module.replace('.', "/");
    let is_entry =
        |path: &PathBuf| path.ends_with(format!("lib/{file}.lua")) || path.ends_with(format!("lib/{file}/init.lua"));
    let (path, items) = ANNOTATED.iter().find(|(path, _)| is_entry(path)).unwrap();
    let text = source(path);
    let table = text.lines().last().unwrap().strip_prefix("return ").unwrap_or(variable);
    let renamed = |item: &Item| {
        let member = item.name.strip_prefix(table)?.strip_prefix('.')?;
        Some(Item { name: format!("{variable}.{member}"), ..item.clone() })
    };
    items.iter().filter(|item| matches!(item.kind, Kind::Function | Kind::Value)).filter_map(renamed).collect()
}

/// The item for an entry such as `agent.Agent(name,model)`: one of `own`, or a type from any file.
fn pick(entry: &str, own: &[Item]) -> Item {
    let mut words = entry.split_terminator(['(', ',', ')']);
    let name = words.next().unwrap();
    let types = ANNOTATED.iter().flat_map(|(_, items)| items).filter(|item| item.is_type());
    let found = own.iter().chain(types).find(|item| item.name == name);
    let mut item = found.unwrap_or_else(|| panic!("{name} is public, but gone")).clone();
    let fields = Vec::from_iter(words);
    if !fields.is_empty() {
        item.members.retain(|field| fields.contains(&field.name.as_str()));
        assert_eq!(item.members.len(), fields.len(), "a public field of {name} is gone");
    }
    item
}
