//! Generates docs/api.md. What it lists is the stable API.

use regex::Regex;

use super::annotations::{Item, Kind, parse};
use super::{lua_files, repository, source};

const PAGE: &str = "docs/api.md";
const INTRODUCTION: &str = "# API reference

<!-- Generated from scripts/lib by `WF_UPDATE=1 cargo test reference`. -->

All that is listed here is stable. A type that ends in `?` may be nil. An unknown option is an error.
[Scripting](scripting.md) explains how the parts fit together.
";

/// Each public library, with its public functions and types. `Class(a,b)` has only those fields in public.
/// A library below `wf.` has its functions named after the variable that usually holds it.
pub const LIBRARIES: [(&str, &str, &str); 17] = [
    ("wf.task", "task", "run each best Spec Options BestOptions Change Result"),
    ("wf.worktree", "worktree", "use enter Spec Tree"),
    (
        "agent",
        "agent",
        "args choose call inbox has_budget Agent(name,model) Conversation(id) \
         Call(role,prompt,system,conversation,read_only,max_turns,tools,schema,inbox,args,patient,cwd,env,timeout,task) \
         Reply(text,value,error,conversation_id,context,tokens,cost,log) Error(kind,message,reset_at) ErrorKind \
         Inbox(messages)",
    ),
    ("checks", "checks", "detect run explain Options(cwd,env) Result"),
    ("git", "git", "run try split status changed Options Status"),
    ("list", "list", "map filter find pluck concat set keys show"),
    (
        "plan",
        "plan",
        "args read next mark Plan(path,dialect,phases,by_id,checks,warnings) \
         Phase(id,title,path,line,body,status,depends_on,tasks,checks,question,index,after)",
    ),
    ("plan.graph", "graph", "waves"),
    ("machine", "machine", "start go"),
    (
        "wf.build",
        "builds",
        "args review_arg subject is_beside enter branch redo_command open forecast reviewers check_states run \
         introduce has_work next_phase dispatch implement has_failed unblock begin_iteration end_iteration is_full \
         roll_over is_stuck give_up report_omissions test debug conclude ending_args add_review_state check_endings \
         publish build.Build(args,agent,judges,plan,problem) build.StateFunction build.Judge \
         build.Change(phase,attempt) build.Crew",
    ),
    ("wf.gsd", "gsd", "judges subject enter open forecast wait start_afresh should_retry recall_skips report_skips"),
    (
        "wf.planning",
        "planning",
        "args config_arg aggregations prompts subject request seat ask new_topic topic_of research add_report write \
         change split hand_over open begin adopt review decide revise build TopicOptions Topic(dir,objective,reports) \
         Draft(path) Job(args,objective,imported,planner,researcher,limit) Decision review.Outcome(verdict,reviews)",
    ),
    ("wf.verify", "verification", "open verify should_fix fix verify.Job(path) verify.Finding"),
    (
        "wf.review",
        "reviews",
        "args is_beside open enter look mend conclude review.Job(branch,base,limit,findings) review.Finding \
         review.Result",
    ),
    (
        "wf.pr",
        "prs",
        "args is_beside open publish wait mend pr.Job(branch,commit,request) pr.Request(number,url) pr.Check pr.Result",
    ),
    ("wf.errors", "errors", "args survey show summary plan_fix Survey Group"),
    ("wf.audit", "audit", "Rule Finding"),
];

fn library(module: &str, variable: &str, public: &str) -> Vec<Item> {
    let (mut items, file) = (Vec::new(), module.replace('.', "/"));
    for path in lua_files("scripts/lib") {
        let is_entry = path.ends_with(format!("lib/{file}.lua")) || path.ends_with(format!("lib/{file}/init.lua"));
        let text = source(path);
        let table = format!("{}.", text.lines().last().unwrap_or_default().trim_start_matches("return "));
        for mut item in parse(&text) {
            if let Some(name) = item.name.strip_prefix(&table).filter(|_| is_entry) {
                item.name = format!("{variable}.{name}");
            }
            items.extend((is_entry || matches!(item.kind, Kind::Class | Kind::Alias)).then_some(item));
        }
    }
    let pick = |entry: &str| {
        let mut words = entry.split_terminator(['(', ',', ')']);
        let name = words.next().unwrap();
        let name = if name.contains('.') { name.to_owned() } else { format!("{variable}.{name}") };
        let at =
            items.iter().position(|item| item.name == name).unwrap_or_else(|| panic!("{name} is public, but gone"));
        let (mut item, fields) = (items.remove(at), Vec::from_iter(words));
        if !fields.is_empty() {
            item.members.retain(|field| fields.contains(&field.name.as_str()));
            assert_eq!(item.members.len(), fields.len(), "a public field of {name} is gone");
        }
        item
    };
    public.split_whitespace().map(pick).collect()
}

fn is_internal(text: &str) -> bool {
    text.starts_with("Internal.")
}

fn describe(item: &Item) -> String {
    let mut paragraphs = vec![format!("### `{}`", item.name)];
    let types = item.types.join(", ");
    let mut members = Vec::from_iter(&item.members);
    members.retain(|member| !is_internal(&member.text));
    match item.kind {
        Kind::Function => {
            let parameters: Vec<_> = members.iter().map(|one| format!("{}: {}", one.name, one.type_)).collect();
            let returns = if types.is_empty() { types } else { format!(" -> {types}") };
            paragraphs.push(format!("```text\n{}({}){returns}\n```", item.name, parameters.join(", ")));
            members.retain(|parameter| !parameter.text.is_empty());
        }
        _ if types.is_empty() => {}
        Kind::Class => paragraphs.push(format!("Extends `{types}`.")),
        Kind::Alias | Kind::Value => paragraphs.push(format!("`{types}`")),
    }
    paragraphs.push(item.text.join("\n"));
    if item.kind == Kind::Class && !members.is_empty() {
        let cell = |text: &str| text.replace('|', "\\|");
        let rows =
            members.iter().map(|one| format!("\n| `{}` | `{}` | {} |", one.name, cell(&one.type_), cell(&one.text)));
        paragraphs.push(format!("| Field | Type | |\n|---|---|---|{}", rows.collect::<String>()));
    } else {
        let line = |one: &&super::annotations::Member| {
            let name = if one.name.is_empty() { &one.type_ } else { &one.name };
            format!("- `{name}`{}{}", if one.text.is_empty() { "" } else { ": " }, one.text)
        };
        paragraphs.push(members.iter().map(line).collect::<Vec<_>>().join("\n"));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    if paragraphs.len() == 1 { String::new() } else { format!("\n{}\n", paragraphs.join("\n\n")) }
}

fn generate() -> String {
    // The main file first, and then the rest by name.
    let mut files = lua_files("scripts/lib/types");
    files.sort_by_key(|path| !path.ends_with("wf.lua"));
    let definitions = files.into_iter().flat_map(|path| parse(&source(path)));
    let definitions = definitions.filter(|item| !item.text.first().is_some_and(|text| is_internal(text)));
    let (kernel, test): (Vec<_>, Vec<_>) = definitions.partition(|item| item.name.starts_with("wf"));
    let mut sections = vec![("The global `wf`".to_owned(), kernel)];
    let section = |(name, variable, public)| (format!("`require(\"{name}\")`"), library(name, variable, public));
    sections.extend(LIBRARIES.map(section));
    sections.push(("`require(\"test\")`".to_owned(), test));

    let (mut index, mut body) = ("\n| Part | Functions |\n|---|---|\n".to_owned(), String::new());
    for (title, items) in &sections {
        let link = |item: &Item| format!("[`{}`](#{})", item.name, item.name.replace('.', "").to_lowercase());
        let links: Vec<_> = items.iter().filter(|item| item.kind == Kind::Function).map(link).collect();
        index += &format!("| {title} | {} |\n", links.join(" "));
        // Functions come before types, so that `agent.call` and not `agent.Call` has the plain anchor.
        let (types, values): (Vec<_>, Vec<_>) =
            items.iter().partition(|item| matches!(item.kind, Kind::Class | Kind::Alias));
        body += &format!("\n## {title}\n");
        body.extend(values.into_iter().chain(types).map(describe));
    }
    format!("{INTRODUCTION}{index}{body}")
}

#[test]
fn the_reference_is_current() {
    let generated = generate();
    if std::env::var_os("WF_UPDATE").is_some() {
        std::fs::write(repository().join(PAGE), &generated).unwrap();
    }
    assert!(source(PAGE) == generated, "{PAGE} is out of date: run `WF_UPDATE=1 cargo test reference`");
}

/// What a workflow's text uses that the reference does not list.
fn internals_in(workflow: &str) -> Vec<String> {
    let reference = generate();
    let is_listed = |name: &str| reference.contains(&format!("### `{name}`"));
    let members = |variable: &str| {
        let pattern = Regex::new(&format!(r#"[^\w."/]{variable}\.(\w+)"#)).unwrap();
        pattern.captures_iter(workflow).map(|found| found[1].to_owned()).collect::<Vec<_>>()
    };
    let mut internals = Vec::new();
    for found in Regex::new(r#"(?:local (\w+) = )?require\b\(?"?([\w.]*)"#).unwrap().captures_iter(workflow) {
        match (found.get(1), LIBRARIES.iter().find(|(module, ..)| **module == found[2])) {
            (Some(local), Some((_, variable, _))) => {
                let used = members(local.as_str()).into_iter().map(|member| format!("{variable}.{member}"));
                internals.extend(used.filter(|name| !is_listed(name)));
            }
            _ => internals.push(found[2].to_owned()),
        }
    }
    let of_kernel = members("wf").into_iter().map(|member| format!("wf.{member}"));
    let is_type = |name: &String| name.contains(char::is_uppercase);
    internals.extend(of_kernel.filter(|name| !is_type(name) && !reference.contains(&format!("### `{name}"))));
    let build = reference.split("### `build.Build`").nth(1).unwrap().split("###").next().unwrap();
    let of_build = members("build").into_iter().filter(|field| !is_type(field));
    internals.extend(of_build.filter(|field| !build.contains(&format!("| `{field}` |"))));
    internals
}

#[test]
fn the_bundled_workflows_use_only_what_the_reference_lists() {
    let comments = Regex::new("--.*").unwrap();
    for path in lua_files("scripts/workflows") {
        let text = comments.replace_all(&source(&path), "").into_owned();
        assert_eq!(internals_in(&text), [""; 0], "in {}", path.display());
    }
    let prying = r#"local git = require("git") local scope = require("wf.scope") git.fail(wf.scope(), build.tasks)"#;
    assert_eq!(internals_in(prying), ["git.fail", "wf.scope", "wf.scope", "tasks"]);
}
