//! Writing a test that repeats a recorded run, and expects it to end as it did.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::recording::Recording;
use crate::args::{self, Declaration};
use crate::error::{Error, Result, kind};
use crate::runner::{Context, Outcome, Workflow};
use crate::scripts::{self, Approval};
use crate::store::{Entry, Finish, Session, Status, Summary};
use crate::{clock, files};

pub struct Written {
    pub path: PathBuf,
    pub remarks: Vec<String>,
}

/// Writes the test of run `id` into `directory`, unless it is there already: a person may have edited it.
pub async fn write(context: &Context, id: Option<&str>, directory: &Path) -> Result<Written> {
    let (project, run) = (&context.project, context.project.find_run(id)?);
    let name = format!("{}-{}", run.workflow, run.id);
    let path = directory.join(format!("{name}_test.lua"));
    if path.exists() {
        return Ok(Written { remarks: vec![format!("{} is there already, and is kept", path.display())], path });
    }
    let history = run.dir.history()?;
    let script = &history.session.script;
    if run.status == Status::Running || script.is_empty() {
        return Err(Error::new(kind::USAGE, format!("run {} is still running, or never began", run.id))
            .hint("name a run that has stopped; `wf runs` lists them"));
    }
    let workflow = Workflow::load(context.host(Some(script))?, script, &history.session.sets).await?;
    let outside =
        workflow.declaration.granted(&history.session.args, project).find(|at| !at.starts_with(&project.root));
    if let Some(outside) = outside {
        return Err(Error::new(
            kind::USAGE,
            format!("run {} worked on {}, outside the project", run.id, outside.display()),
        )
        .hint("a replay would change the real files there; record a run whose files are all in the project"));
    }

    let recording = Recording::of(&run)?;
    let mut body = vec![format!("t.replay({})", literal(&name.as_str().into(), 0))];
    body.extend(commands(&run, &workflow.declaration)?);
    let finish = run.finish.clone().unwrap_or_else(|| Finish::new(Some(Error::cancelled())));
    let ending = Outcome { run_id: None, finish, result: history.result, refused: false }.document();
    let mut expected = json!({ "status": ending["status"], "reason": ending["reason"] });
    if !recording.interrupted {
        expected["result"] = repeatable(&ending["result"], &particulars(context, &run)).unwrap_or_default();
    }
    body.push(format!("t.like(run, {})", literal(&expected, 1)));
    body.extend((!recording.interrupted).then(|| format!("t.equal(#t.calls, {})", recording.calls.len())));
    let title = literal(&format!("{} ends as run {} did", run.workflow, run.id).into(), 0);
    let text = format!("local test = require(\"test\")\n\ntest({title}, function(t)\n  {}\nend)\n", body.join("\n  "));

    let creates_folder = !project.root.join(".wf").exists();
    recording.write(&directory.join(&name))?;
    files::write(&path, text.as_bytes())?;
    creates_folder.then(|| Approval::trust_new_folder(project)).transpose()?;
    Ok(Written { remarks: remarks(&recording, &path, &name), path })
}

fn remarks(recording: &Recording, path: &Path, name: &str) -> Vec<String> {
    let mut remarks = vec![
        format!("Wrote {}, which replays {} call(s).", path.display(), recording.calls.len()),
        format!("{name}/ beside it holds their output and the files that changed; read it before you commit it."),
    ];
    if recording.start.is_none() {
        remarks.push("The run's files were not recorded, so the test starts with none; add them with t.commit.".into());
    }
    if !recording.unkept.is_empty() {
        let shown = Vec::from_iter(recording.unkept.iter().take(5).map(String::as_str)).join(", ");
        remarks.push(format!("{} file(s) were too large or too many to record: {shown}", recording.unkept.len()));
    }
    remarks
}

/// The statements that start the run, answer its questions and resume it.
fn commands(run: &Summary, declaration: &Declaration) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Record {
        time: f64,
        #[serde(flatten)]
        entry: Entry,
    }
    let journal = files::read(&run.dir.journal_path())?;
    let records = journal.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Record>(line).ok());
    let mut statements = Vec::new();
    let mut earlier: Option<Session> = None;
    // When the last session ended, if it did so by itself. One that was stopped from outside will not stop again.
    let mut stopped_at = None;
    for Record { time, entry } in records {
        match entry {
            Entry::Session(session) => {
                let words = words(declaration, &session, earlier.as_ref());
                if earlier.is_none() {
                    let arguments = [vec![workflow(&session.script)], words].concat().join(", ");
                    statements.push(format!("local run = t.run({arguments})"));
                } else if let Some(stopped_at) = stopped_at.take() {
                    let gap = clock::format_duration(time - stopped_at);
                    statements.extend((time - stopped_at >= 60.0).then(|| format!("wf.sleep(\"{gap}\")")));
                    statements.push(format!("run = t.resume({})", words.join(", ")));
                } else {
                    continue;
                }
                earlier = Some(session);
            }
            Entry::Finish(finish) => stopped_at = (finish.reason != "user_abort").then_some(time),
            Entry::Answer { text, .. } => {
                statements.pop_if(|statement| statement == "run = t.resume()");
                statements.push(format!("run = t.answer({})", literal(&text.into(), 0)));
            }
            _ => {}
        }
    }
    Ok(statements)
}

/// A script that was run by its path is taken from the real project, where it is edited.
fn workflow(script: &str) -> String {
    if scripts::is_path(script) && Path::new(script).is_relative() {
        return format!("t.dir .. {}", literal(&format!("/../../{script}").into(), 0));
    }
    literal(&script.into(), 0)
}

/// The arguments and settings of `session` that `earlier` did not have. What was typed may name real paths.
fn words(declaration: &Declaration, session: &Session, earlier: Option<&Session>) -> Vec<String> {
    let (mut options, mut positional) = (Vec::new(), Vec::new());
    for name in declaration.args.iter().map(|arg| &arg.name) {
        let key = args::key(name);
        let is_new = |value: &&Value| earlier.is_none_or(|earlier| earlier.args.get(&key) != Some(value));
        let Some(given) = session.args.get(&key).filter(is_new) else { continue };
        for value in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            match value {
                Value::Bool(_) => options.push(name.clone()),
                _ if name.starts_with("--") => options.push(format!("{name}={text}")),
                _ => positional.push(text),
            }
        }
    }
    let new_sets = session.sets.iter().skip(earlier.map_or(0, |earlier| earlier.sets.len()));
    options.extend(new_sets.map(|set| format!("--set={set}")));
    let words = if positional.iter().any(|word| word.starts_with('-')) {
        [options, vec!["--".to_owned()], positional].concat()
    } else {
        [positional, options].concat()
    };
    words.into_iter().map(|word| literal(&word.into(), 0)).collect()
}

/// Matches what no second run repeats: its id, its places, its commits and its times.
fn particulars(context: &Context, run: &Summary) -> Regex {
    let places = [&context.project.root, &context.project.state].map(|path| path.to_string_lossy());
    let exact = [&run.id, &*places[0], &*places[1]].map(regex::escape).join("|");
    Regex::new(&format!(r"{exact}|\b[0-9a-f]{{7,64}}\b|\d\d:\d\d:\d\d")).expect("the variable parts are escaped")
}

/// `value` without its particulars. A list is compared by position, so it goes as a whole.
fn repeatable(value: &Value, particulars: &Regex) -> Option<Value> {
    match value {
        Value::Null => None,
        Value::String(text) if particulars.is_match(text) => None,
        Value::Array(items) => items.iter().map(|item| repeatable(item, particulars)).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| Some((name.clone(), repeatable(value, particulars)?));
            Some(fields.iter().filter_map(field).collect::<Map<_, _>>().into())
        }
        other => Some(other.clone()),
    }
}

/// `value` as Lua, for a line that is indented `depth` times.
fn literal(value: &Value, depth: usize) -> String {
    const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or repeat return then true until while";
    const WIDEST: usize = 100;
    let field = |(name, value): (&String, &Value)| {
        let is_word = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_name = is_word && !KEYWORDS.split(' ').any(|keyword| keyword == name);
        let key = if is_name { name.clone() } else { format!("[{}]", literal(&name.as_str().into(), 0)) };
        format!("{key} = {}", literal(value, depth + 1))
    };
    let members: Vec<_> = match value {
        Value::Null => return "nil".to_owned(),
        // Lua reads all of Rust's escapes alike, but for a NUL before a digit.
        Value::String(text) => return format!("\"{}\"", Vec::from_iter(text.split('\0').map(escape)).join("\\x00")),
        Value::Bool(_) | Value::Number(_) => return value.to_string(),
        Value::Array(items) => items.iter().map(|item| literal(item, depth + 1)).collect(),
        Value::Object(fields) => fields.iter().filter(|(_, value)| !value.is_null()).map(field).collect(),
    };
    let (line, indent) = (members.join(", "), "  ".repeat(depth));
    match line.len() {
        0 => "{}".to_owned(),
        1..=WIDEST => format!("{{ {line} }}"),
        _ => format!("{{\n{indent}  {},\n{indent}}}", members.join(&format!(",\n{indent}  "))),
    }
}

fn escape(text: &str) -> String {
    let quoted = format!("{text:?}");
    quoted[1..quoted.len() - 1].to_owned()
}
