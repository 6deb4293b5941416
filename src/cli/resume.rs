//! `wf resume [RUN | CHECKPOINT] [OPTIONS]`.

use std::collections::BTreeSet;
use std::path::Path;

use clap::{Arg, ArgAction};
use serde_json::{Value, json};

use super::display::{self, Prepared};
use super::exit::Exit;
use super::options::Options;
use super::output::print_json;
use super::run;
use crate::error::{Error, Result, kind};
use crate::runner::{self, Context, Launch, Outcome, Session, Workflow};
use crate::store::{Finish, History, Project, RunDir, Status, Summary};
use crate::ui::Stream;
use crate::{files, scripts};

/// The workflow that reads checkpoints which no run of this project wrote.
const IMPORTER: &str = "build";

#[derive(clap::Args)]
#[command(
    after_help = "More options:\n      --dry-run        Say which steps are kept, which will run and which scripts changed\n      --redo <KEY>     Forget a step, so that it runs again (repeatable)\n      --json, --set    As for any run\n\nThe workflow's own options are accepted too, and stay in force: `wf resume --max-cost 20`."
)]
pub struct Args {
    /// A run's id or a checkpoint file [default: the project's latest unfinished run], then options
    #[arg(value_name = "RUN|CHECKPOINT", trailing_var_arg = true, allow_hyphen_values = true)]
    pub words: Vec<String>,
}

pub fn run(words: &[String]) -> Result<Exit> {
    let options = Options::pick(words);
    let mut words = words.to_vec();
    let target = target_position(&words).map(|position| words.remove(position));
    display::drive(&options, async |context| {
        let Some(run) = find(&context.project, target.as_deref())? else {
            words.extend(["--resume".to_owned(), target.unwrap_or_default()]);
            return run::prepare(context, IMPORTER, &words, &options).await;
        };
        context.project = run.project.clone();
        prepare(context, &run, &words, &options).await.or_else(|error| wait_for_confirmation(error, &run))
    })
}

/// The first word that is neither an option nor, as far as can be told yet, an option's value.
fn target_position(words: &[String]) -> Option<usize> {
    const FLAGS: [&str; 5] = ["--json", "--quiet", "--verbose", "--tui", "--dry-run"];
    let takes_value = |word: &String| word.starts_with("--") && !word.contains('=') && !FLAGS.contains(&word.as_str());
    (0..words.len()).find(|&at| !words[at].starts_with('-') && !words[..at].last().is_some_and(takes_value))
}

/// `None` for a checkpoint that belongs to no run here.
fn find(project: &Project, target: Option<&str>) -> Result<Option<Summary>> {
    let Some(target) = target else { return project.run_to_resume().map(Some) };
    let path = Path::new(target);
    if !path.is_file() {
        return project.find_run(Some(target)).map(Some);
    }
    let document: Value = serde_json::from_slice(&files::read(path)?).unwrap_or_default();
    let folder = path.canonicalize().ok().and_then(|path| Some(path.parent()?.file_name()?.to_str()?.to_owned()));
    let id = document["run_id"].as_str().map(str::to_owned).or(folder);
    let run = project.runs().into_iter().find(|run| Some(&run.id) == id.as_ref());
    // Imported here, it would go on without its agent, its checks and its budget.
    if run.is_none() && RunDir::at(path.with_file_name("")).journal_path().exists() {
        let message = format!("{target} belongs to a run of another project than {}", project.root.display());
        return Err(Error::new(kind::USAGE, message)
            .hint("change to that project's directory; if it has moved, `wf build PLAN` goes on from the plan"));
    }
    Ok(run)
}

async fn prepare(context: &Context, run: &Summary, words: &[String], options: &Options) -> Result<Prepared> {
    if let Some(later) = run.replaced_by(&context.project.runs()) {
        return Err(Error::new(kind::USAGE, format!("run {} has taken the place of run {}", later.id, run.id))
            .hint(format!("run `wf resume {}`", later.id)));
    }
    let history = run.dir.history()?;
    let script = history.session.script.clone();
    if script.is_empty() {
        return Err(Error::new(kind::USAGE, format!("run {} was stopped before it began", run.id))
            .hint("type the command that started it again"));
    }
    let dry_run = words.iter().any(|word| word == "--dry-run");
    let host = context.host(Some(&script));
    if dry_run && let Err(error) = &host {
        describe(&context.project, run, &history, &[], options)?;
        return Err(error.clone());
    }
    let workflow = Workflow::load(host?, &script, &[history.session.sets.as_slice(), &options.set].concat()).await?;
    let declaration = workflow.declaration.options_only();
    let mut command =
        declaration.command("resume").arg(Arg::new("redo").long("redo").value_name("KEY").action(ArgAction::Append));
    if !declaration.args.iter().any(|arg| arg.name == "--dry-run") {
        command = command.arg(Arg::new("dry_run").long("dry-run").action(ArgAction::SetTrue));
    }
    let Some(matches) = run::parse(command, words)? else { return Ok(Prepared::Nothing) };
    let launch = Launch {
        args: declaration.given(&matches, &context.project, &run::working_directory()?)?,
        sets: options.set.clone(),
        redo: matches.get_many("redo").unwrap_or_default().cloned().collect(),
        ..Launch::default()
    };
    if dry_run {
        runner::check_steps(&history, &launch.redo)?;
        describe(&context.project, run, &history, &launch.redo, options)?;
        let rehearses = launch.args.contains_key("dry_run") && !options.json;
        let session = if rehearses { Session::rehearse(workflow, launch, history).await? } else { None };
        return Ok(session.map_or(Prepared::Nothing, |session| Prepared::Run(Box::new(session))));
    }
    if let Some(finish) = run.finish.clone().filter(|finish| finish.status == Status::Done && launch.redo.is_empty()) {
        return Ok(Prepared::Report(Outcome {
            run_id: Some(run.id.clone()),
            finish,
            result: history.result,
            refused: false,
        }));
    }
    Ok(Prepared::Run(Box::new(Session::resume(workflow, launch, run).await?)))
}

/// A script that needs confirming leaves the run paused for a person, rather than refused.
fn wait_for_confirmation(error: Error, run: &Summary) -> Result<Prepared> {
    if error.kind != kind::TRUST || error.reason.is_none() {
        return Err(error);
    }
    let finish = Finish { status: Status::Paused, ..Finish::new(Some(error)) };
    Ok(Prepared::Report(Outcome {
        run_id: Some(run.id.clone()),
        finish,
        result: run.dir.history()?.result,
        refused: false,
    }))
}

fn describe(project: &Project, run: &Summary, history: &History, redo: &[String], options: &Options) -> Result<()> {
    let (forgotten, kept): (Vec<_>, Vec<_>) =
        history.step_keys(true).into_iter().partition(|key| redo.iter().any(|redo| redo == key));
    let to_run = [history.step_keys(false), forgotten].concat();
    let (before, now) =
        (&history.session.scripts, scripts::Scripts::read(project, Some(&history.session.script))?.manifest(project));
    let changed: BTreeSet<_> = before
        .keys()
        .chain(now.keys())
        .filter(|name| before.get(*name) != now.get(*name))
        .map(String::as_str)
        .collect();
    if options.json {
        let result = json!({ "kept": kept, "will_run": to_run, "scripts_changed": changed });
        print_json(&json!({ "run_id": run.id, "status": "done", "reason": "completion", "result": result }));
        return Ok(());
    }
    let list =
        |items: &[&str]| if items.is_empty() { " none".to_owned() } else { format!("\n  {}", items.join("\n  ")) };
    Stream::Stdout.say(format!("Run {} {}.", run.id, run.status.predicate()));
    // A workflow may keep its progress in other ways, as a build does.
    if !history.steps.is_empty() {
        Stream::Stdout.say(format!("Steps kept:{}", list(&kept)));
        Stream::Stdout.say(format!("Steps that will run again, before any new ones:{}", list(&to_run)));
    }
    Stream::Stdout.say(format!("Scripts changed since it last ran:{}", list(&Vec::from_iter(changed))));
    Ok(())
}
