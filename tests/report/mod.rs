//! What a person reads after a run: the report, the status and the manual.

mod builds;
mod checks;
mod context;
mod diffs;
mod earlier;
mod for_you;
mod manual;
mod parts;
mod status;
mod text;
mod workflows;

use crate::common::Project;

fn markdown(project: &Project) -> String {
    project.wf(&["report"]).code(0).stdout
}

fn html(project: &Project) -> String {
    project.wf(&["report", "--html", "../report.html"]).code(0).says("Wrote ../report.html");
    project.read("../report.html")
}

#[track_caller]
fn assert_has(document: &str, expected: &[&str]) {
    for expected in expected {
        assert!(document.contains(expected), "expected {expected:?} in:\n{document}");
    }
}
