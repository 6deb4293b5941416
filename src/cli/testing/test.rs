//! `wf test [PATH...]`.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use super::report::Report;
use crate::cli::display;
use crate::cli::exit::Exit;
use crate::cli::options::Options;
use crate::cli::run::working_directory;
use crate::cli::runtime::block_on;
use crate::error::{Error, Result, kind};
use crate::store::Project;
use crate::testing::from_run;
use crate::testing::suite::{self, Subject, Suite};
use crate::{clock, scripts};

#[derive(clap::Args)]
pub struct Args {
    /// Test files, or directories with files named *_test.lua [default: the project's .wf]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write a test that replays a run, in .wf/tests, and run it [default: the latest run]
    #[arg(long, value_name = "RUN", conflicts_with_all = ["paths", "scripts"])]
    from_run: Option<Option<String>>,
    /// Run only the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Report how many lines of each script the tests ran
    #[arg(long)]
    coverage: bool,
    /// Report coverage, with the lines that were missed
    #[arg(long)]
    missed: bool,
    /// The directory with the workflows/, lib/ and config.lua under test [default: the project's .wf]
    #[arg(long, value_name = "DIR")]
    scripts: Option<PathBuf>,
    /// How many tests run at once [default: one per processor]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The longest one test may take; 0 is no limit
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = clock::parse_duration)]
    timeout: f64,
    /// Keep the scratch repositories of tests that fail
    #[arg(long)]
    keep: bool,
    /// Print one JSON document on standard output; progress goes to standard error
    #[arg(long)]
    json: bool,
}

pub fn run(mut args: Args) -> Result<Exit> {
    let (began, project) = (Instant::now(), Project::current()?);
    let scripts = scripts_directory(&project, args.scripts.as_deref())?;
    let context = display::context(project, &Options::default())?;
    let mut report = Report::new(args.json);
    if let Some(run) = &args.from_run {
        let written = block_on(from_run::write(&context, run.as_deref(), &scripts.join("tests")))?;
        written.remarks.iter().for_each(|remark| report.say(remark));
        args.paths = vec![written.path];
    }
    let default = Vec::from_iter(scripts.exists().then(|| scripts.clone()));
    let files = suite::find(if args.paths.is_empty() { &default } else { &args.paths })?;
    if files.is_empty() {
        return Err(Error::new(kind::USAGE, "there are no tests: no file is named *_test.lua")
            .hint("`wf new NAME` writes a workflow and its test, and `wf test --from-run RUN` makes one of a run"));
    }
    for file in &files {
        // Tests can run any command, so they need the trust that a workflow in their place would.
        context.host(Some(&scripts::reference(&context.project, &Path::new(".").join(file).to_string_lossy())?))?;
    }
    let suite = Suite {
        subject: Subject::at(scripts)?,
        timeout: Duration::try_from_secs_f64(args.timeout).ok().filter(|limit| !limit.is_zero()),
        keep: args.keep,
        hits: (args.coverage || args.missed).then(RefCell::default),
        pool: Rc::default(),
        cancel: context.control.cancel.clone(),
    };
    let outcome = block_on(run_all(&suite, &files, &args, &mut report));
    suite.pool.shut_down();
    if suite.cancel.is_cancelled() {
        return Ok(Exit::Interrupted);
    }
    outcome?;
    let coverage = suite.hits.as_ref().map(|hits| {
        let measure = |path: &PathBuf| hits.borrow().measure(path, path.display().to_string()).transpose();
        suite.subject.scripts().filter_map(measure).collect::<Result<Vec<_>>>()
    });
    Ok(report.finish(coverage.transpose()?, args.missed, began.elapsed()))
}

/// As short a path as leads there from the working directory, since messages show it.
fn scripts_directory(project: &Project, given: Option<&Path>) -> Result<PathBuf> {
    match given {
        Some(given) if given.is_dir() => Ok(given.to_owned()),
        Some(given) => Err(Error::new(kind::USAGE, format!("there is no directory {}", given.display()))
            .hint("--scripts names a directory that is laid out like .wf")),
        None => {
            let depth = working_directory()?.ancestors().take_while(|at| *at != project.root).count();
            Ok(PathBuf::from(format!("{}.wf", "../".repeat(depth))))
        }
    }
}

async fn run_all(suite: &Suite, files: &[PathBuf], args: &Args, report: &mut Report) -> Result<()> {
    let jobs = args.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let listings: Vec<_> = stream::iter(files).map(|file| suite.run(file, None)).buffered(jobs).collect().await;
    let mut cases = Vec::new();
    for (file, listing) in files.iter().zip(listings) {
        let (result, listed) = listing?;
        result.error.is_some().then(|| report.add(result));
        let wanted = listed.into_iter().filter(|case| args.filter.as_ref().is_none_or(|text| case.name.contains(text)));
        cases.extend(wanted.map(|case| (file, case)));
    }
    if let Some(filter) = args.filter.as_ref().filter(|_| cases.is_empty() && report.is_empty()) {
        return Err(Error::new(kind::USAGE, format!("no test has `{filter}` in its name"))
            .hint("--filter takes a part of a name, as it is written"));
    }
    // Every worker is awaited even after an error, so that its scratch directory is removed after it has gone.
    let mut results = stream::iter(cases).map(|(file, case)| suite.run(file, Some(case))).buffer_unordered(jobs);
    let mut outcome = Ok(());
    while let Some(result) = results.next().await {
        outcome = outcome.and(result.map(|(result, _)| report.add(result)));
    }
    outcome
}
