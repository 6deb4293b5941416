//! What `wf test` prints.

use std::time::Duration;

use serde_json::json;

use crate::cli::exit::Exit;
use crate::cli::output::print_json;
use crate::clock;
use crate::error::kind;
use crate::testing::coverage::FileCoverage;
use crate::testing::suite::TestResult;
use crate::ui::{self, Stream};

pub struct Report {
    json: bool,
    stream: Stream,
    results: Vec<TestResult>,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { json, stream: if json { Stream::Stderr } else { Stream::Stdout }, results: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    pub fn say(&self, remark: &str) {
        self.stream.say(remark);
    }

    pub fn add(&mut self, result: TestResult) {
        self.stream.say(headline(&result));
        self.results.push(result);
    }

    pub fn finish(mut self, coverage: Option<Vec<FileCoverage>>, with_missed: bool, took: Duration) -> Exit {
        self.results.sort_by(|a, b| (&a.file, a.line, &a.name).cmp(&(&b.file, b.line, &b.name)));
        let failed = self.results.iter().filter(|result| result.error.is_some()).count();
        let passed = self.results.len() - failed;
        self.results.iter().for_each(|result| self.explain(result));
        if let Some(files) = &coverage {
            self.stream.say(format!("\n{}", coverage_table(files, with_missed)));
        }
        self.stream
            .say(format!("\n{passed} passed, {failed} failed, in {}", clock::format_duration(took.as_secs_f64())));
        if self.json {
            print_json(&json!({ "passed": passed, "failed": failed, "tests": self.results, "coverage": coverage }));
        }
        if failed == 0 { Exit::Done } else { Exit::Failed }
    }

    fn explain(&self, result: &TestResult) {
        let Some(mut error) = result.error.clone() else { return };
        self.stream.say(format!("\n{}", headline(result)));
        result.output.lines().for_each(|line| self.stream.say(format!("    {line}")));
        // Whatever its kind, an error that ends a test is shown with its line.
        error.kind = kind::RUNTIME.to_owned();
        let _ = self.stream.write(&format!("{}\n", ui::render_error(&error, self.stream.takes_colour())));
        if let Some(kept) = &result.kept {
            self.stream.say(format!("Its repository is kept in {}", kept.display()));
        }
    }
}

fn headline(result: &TestResult) -> String {
    let mark = if result.error.is_some() { "FAIL" } else { "ok  " };
    let line = result.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{mark}  {}{line}  {}", result.file, result.name.as_deref().unwrap_or("(while loading)"))
}

fn coverage_table(files: &[FileCoverage], with_missed: bool) -> String {
    if files.is_empty() {
        return "There are no scripts to cover; --scripts names their directory.".to_owned();
    }
    let width = files.iter().map(|file| file.file.chars().count()).max().unwrap_or(0);
    let row = |name: &str, covered: usize, lines: usize, missed: &str| {
        // Rounded down, so that 100% means every line.
        let permille = (covered * 1000).checked_div(lines).unwrap_or(1000);
        let missed = if with_missed { missed } else { "" };
        format!("{name:width$}  {covered:>5}/{lines:<5} {:>3}.{}%  {missed}", permille / 10, permille % 10)
            .trim_end()
            .to_owned()
    };
    let total =
        row("total", files.iter().map(|file| file.covered).sum(), files.iter().map(|file| file.lines).sum(), "");
    let rows = files.iter().map(|file| row(&file.file, file.covered, file.lines, &file.missed_ranges));
    rows.chain([total]).collect::<Vec<_>>().join("\n")
}
