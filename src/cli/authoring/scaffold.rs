//! `wf init`, `wf new` and `wf eject`: the commands that write into `.wf/`. None replaces a file of the user's.

use super::{editor, is_command, silent_context};
use crate::cli::exit::Exit;
use crate::error::{Error, Result, kind};
use crate::runner::Context;
use crate::scripts::{self, Approval, Library, Script, Scripts, v1};
use crate::ui::Stream;
use crate::{files, text};

const CONFIG: &str = include_str!("templates/config.lua");
const WORKFLOW: &str = include_str!("templates/workflow.lua");
const TEST: &str = include_str!("templates/workflow_test.lua");

#[derive(clap::Args)]
pub struct NewArgs {
    /// The workflow's name, which becomes the command `wf NAME`
    name: String,
}

#[derive(clap::Args)]
pub struct EjectArgs {
    /// A workflow, such as `build`, or a library, such as `context` or `wf.review.panel`; `lib/NAME` if both have the name
    #[arg(value_name = "BUNDLED")]
    name: String,
}

pub fn init() -> Result<Exit> {
    let context = silent_context()?;
    let has_config = exists(&context, ".wf/config.lua");
    add(&context, if has_config { &[] } else { &[(".wf/config.lua", CONFIG)] })?;
    Stream::Stdout.say(format!("The editor's definitions in {} are up to date.", editor::DIRECTORY));
    match find_luarc(&context) {
        Some(name)
            if !String::from_utf8_lossy(&files::read(&context.project.root.join(name))?)
                .contains(editor::DIRECTORY) =>
        {
            Stream::Stdout
                .say(format!("{name} is left as it is. For completion, add to it:\n{}", editor::LUARC.trim_end()));
        }
        _ => {}
    }
    conclude(&context, "edit .wf/config.lua; `wf config` shows every setting")
}

pub fn new(args: &NewArgs) -> Result<Exit> {
    let name = args.name.strip_suffix(".lua").unwrap_or(&args.name);
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let refuse = |problem: &str, hint: String| Err(Error::new(kind::USAGE, format!("`{name}` {problem}")).hint(hint));
    if !is_word || name.ends_with("_test") {
        let rule = "start with a letter, go on with letters, digits, - and _, and do not end in _test";
        return refuse("cannot name a workflow", rule.to_owned());
    } else if is_command(name) {
        return refuse("is a command of wf itself", "choose another name".to_owned());
    } else if Scripts::bundled().workflow(name).is_ok() {
        return refuse("is a bundled workflow", format!("choose another name, or change it with `wf eject {name}`"));
    }
    let context = silent_context()?;
    let [script, test] = ["", "_test"].map(|suffix| format!(".wf/workflows/{name}{suffix}.lua"));
    add(&context, &[(&script, &WORKFLOW.replace("NAME", name)), (&test, &TEST.replace("NAME", name))])?;
    conclude(&context, &format!("`wf test` tries it with a scripted agent, and `wf {name} --help` says how to run it"))
}

pub fn eject(args: &EjectArgs) -> Result<Exit> {
    let bundled = Scripts::bundled();
    let script = find_bundled(&bundled, &args.name)?;
    let path = script.name.replacen("<wf>", ".wf", 1);
    let context = silent_context()?;
    add(&context, &[(&path, &script.text)])?;
    conclude(
        &context,
        "edit the copy. It takes the place of the bundled script, and of later fixes, until you delete it",
    )
}

fn find_bundled<'a>(bundled: &'a Scripts, typed: &str) -> Result<&'a Script> {
    let name = scripts::library_name(typed.strip_suffix(".lua").unwrap_or(typed));
    let found = match name.split_once('.') {
        Some(("lib", library)) => find_library(bundled, library)?,
        Some(("workflows", workflow)) => bundled.workflow(workflow).ok(),
        _ => match bundled.workflow(&name) {
            Ok(workflow) => Some(workflow),
            Err(_) => find_library(bundled, &name)?,
        },
    };
    found.ok_or_else(|| {
        let names = [bundled.names("workflows"), bundled.names("lib")].concat();
        let hint = text::did_you_mean(&name, names.iter().map(String::as_str))
            .unwrap_or_else(|| format!("the names are {}", names.join(", ")));
        Error::new(kind::USAGE, format!("there is no bundled script `{typed}`")).hint(hint)
    })
}

/// A library that has only moved since wf 0.1 is found under its old name too.
fn find_library<'a>(bundled: &'a Scripts, name: &str) -> Result<Option<&'a Script>> {
    match (bundled.library(name), v1::successor(name)) {
        (Ok(Library::File(script)), _) => Ok(Some(script).filter(|script| !script.name.contains(v1::DIRECTORY))),
        (Ok(Library::Alias(successor)), _) => {
            Stream::Stdout.say(format!("`{name}` is now `{successor}`."));
            find_library(bundled, successor)
        }
        (_, Some(successor)) => {
            Err(Error::new(kind::USAGE, format!("`{name}` was internal to wf 0.1, and `{successor}` replaces it"))
                .hint(format!("run `wf eject {successor}`")))
        }
        (_, None) => Ok(None),
    }
}

/// Writes all of `new_files` or none, and brings the editor's files up to date.
fn add(context: &Context, new_files: &[(&str, &str)]) -> Result<()> {
    if let Some((path, _)) = new_files.iter().find(|(path, _)| exists(context, path)) {
        return Err(Error::new(kind::USAGE, format!("{path} is there already")).hint("edit it, or move it away first"));
    }
    // An agent that a run started is not a person, and so cannot give trust.
    if !exists(context, ".wf") && !crate::cli::trust::is_asked_by_a_run(&context.project) {
        Approval::trust_new_folder(&context.project)?;
    }
    let luarc = find_luarc(context).is_none().then_some((".luarc.json", editor::LUARC));
    for (path, text) in new_files.iter().chain(&luarc) {
        files::write(&context.project.root.join(path), text.as_bytes())?;
        Stream::Stdout.say(format!("Wrote {path}"));
    }
    editor::write_definitions(context)
}

/// Says what to do next, which is first to deal with scripts that would be refused.
fn conclude(context: &Context, next: &str) -> Result<Exit> {
    Stream::Stdout.say(match context.host(None) {
        Ok(_) => format!("Next: {next}."),
        Err(error) => format!("But {error}.\nNext: {}.", error.hint.as_deref().unwrap_or("wf check")),
    });
    Ok(Exit::Done)
}

fn find_luarc(context: &Context) -> Option<&'static str> {
    [".luarc.json", ".luarc.jsonc"].into_iter().find(|name| exists(context, name))
}

/// A link counts, even one to nothing.
fn exists(context: &Context, path: &str) -> bool {
    context.project.root.join(path).symlink_metadata().is_ok()
}
