//! `wf takeover [RUN]`.
//!
//! The run's session stops, and its process stands by. This side holds the checkout's lock while a person talks to the
//! agent. Then the process that stood by resumes the run; if there is none, this one does.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use super::process::{become_resume, catch_signals};
use crate::account::{Account, Conversation, Extent};
use crate::cli::exit::Exit;
use crate::cli::request;
use crate::control::Control;
use crate::error::{Error, IoContext, Result, kind};
use crate::process::Ledger;
use crate::store::{Lock, Project, RunDir};
use crate::text;
use crate::ui::{Stream, tui};

const POLL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    /// The run's id [default: the one that is running, or else the latest]
    run: Option<String>,
    /// The task, such as a phase, whose conversation to open [default: the one last heard from]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
}

pub enum Afterwards {
    /// The run's own process resumes it.
    GoesOn,
    ResumeHere,
    /// The run is done, or someone has asked that it not go on.
    Rests,
}

pub fn run(args: &Args) -> Result<Exit> {
    let run = Project::current()?.run_to_steer(args.run.as_deref())?;
    let account = Account::of(&run, Extent::Screen)?;
    let conversation = account.feeds.conversation(args.task.as_deref()).ok_or_else(|| {
        let about = args.task.as_ref().map(|task| format!(" about task {task}")).unwrap_or_default();
        Error::new(kind::USAGE, format!("run {} has no conversation{about} to take over", run.id))
            .hint("there is one once an agent has begun to work; `wf watch` shows what is going on")
    })?;
    tui::require_terminal(Stream::Stdout, "`wf takeover`", "the agent's own program is interactive")?;
    let control = catch_signals()?;
    let id = &run.id;
    Stream::Stdout.say(match converse(&run.project, &run.dir, conversation, &control, Stream::Stdout) {
        _ if control.was_signalled() => return Ok(Exit::Interrupted),
        Err(error) => return Err(error),
        Ok(Afterwards::ResumeHere) => return Err(become_resume(id, &[])),
        Ok(Afterwards::GoesOn) => format!("Run {id} goes on where it was started.\nNext: wf watch {id}"),
        Ok(Afterwards::Rests) => format!("Run {id} is not going on.\nNext: wf status {id}"),
    });
    Ok(Exit::Done)
}

/// Stops the run, and gives the terminal and the checkout to the agent's own program until the person leaves it.
pub fn converse(
    project: &Project,
    run: &RunDir,
    conversation: &Conversation,
    control: &Control,
    stream: Stream,
) -> Result<Afterwards> {
    let (id, mailbox) = (run.id(), run.mailbox());
    let summary = project.find_run(Some(&id))?;
    let command = command(&summary.project, conversation, stream)?;
    let is_live = || run.is_live();
    let was_live = is_live();
    // Declared first, so that it is released last: the run resumes at that moment, and needs the lock.
    let _takeover =
        mailbox.take_over().ok_or_else(|| Error::new(kind::LOCK, format!("run {id} is taken over already")))?;
    if was_live {
        stream.say(format!("Stopping run {id}…"));
        let began = Instant::now();
        while is_live() && !control.was_signalled() && began.elapsed() < request::PATIENCE {
            sleep(POLL);
        }
    }
    let lock = Lock::to_continue(&summary)?;
    lock.announce(&id)?;
    if !was_live {
        mailbox.clear_requests()?;
        // The agent of a run that was killed may still be on its way out.
        drop(Ledger::take(&summary.ledger_path())?);
    }
    let is_over = || {
        let runs = project.runs();
        runs.iter().any(|run| run.id == id && !run.is_open(&runs))
    };
    let words = text::shell_words(conversation.command.iter().map(String::as_str));
    let sequel = if is_over() { "" } else { "\nWhen you leave it, the run goes on and checks the result." };
    stream.say(format!("Opening {}: {words}{sequel}", conversation.name()));
    let program = Path::new(&conversation.command[0]);
    let status = control.lend_keyboard(|| run_in_foreground(command, control)).during("start", program)?;
    if status.code().is_some_and(|code| code != 0) {
        stream.say(format!("warning: {} ended with {status}", program.display()));
    }
    Ok(if is_over() || mailbox.has_any_request() || control.was_signalled() {
        Afterwards::Rests
    } else if mailbox.has_standby() {
        Afterwards::GoesOn
    } else {
        Afterwards::ResumeHere
    })
}

/// Finds whatever would keep the program from starting, before the run is stopped for it.
fn command(project: &Project, conversation: &Conversation, stream: Stream) -> Result<Command> {
    let directory = project.root.join(&conversation.directory);
    let Some((program, arguments)) = conversation.command.split_first() else {
        return Err(Error::new(kind::USAGE, format!("{} has no interactive program", conversation.agent))
            .hint("an adapter names one with its function `interactive`"));
    };
    if !directory.is_dir() {
        return Err(Error::new(kind::USAGE, format!("the directory of {} is gone", conversation.name()))
            .hint("resume the run, and take over while the agent works"));
    }
    let found = which::which_in(program, std::env::var_os("PATH"), &directory).map_err(|_| {
        Error::new(kind::NEEDS, format!("`{program}` is not on PATH")).hint("use the PATH that the run has")
    })?;
    let mut command = Command::new(found);
    command.args(arguments).env("PWD", directory.components().as_path()).current_dir(directory);
    if stream == Stream::Stderr {
        // Standard output is kept for the JSON document.
        command.stdout(io::stderr().as_fd().try_clone_to_owned().during("share", Path::new("standard error"))?);
    }
    Ok(command)
}

/// The program shares our process group, so that Ctrl-Z and `fg` work on both.
fn run_in_foreground(mut command: Command, control: &Control) -> io::Result<ExitStatus> {
    let modes = tcgetattr(io::stdin())?;
    let mut child = command.spawn()?;
    let mut is_told = false;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if control.was_signalled() && !is_told {
            is_told = kill_process(Pid::from_child(&child), Signal::TERM).is_ok();
        }
        sleep(POLL);
    };
    // A program that crashed has left its own modes. A terminal that has gone needs none.
    let _ = tcsetattr(io::stdin(), OptionalActions::Now, &modes);
    Ok(status)
}
