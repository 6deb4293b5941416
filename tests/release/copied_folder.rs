//! A copy of the release's whole `scripts/` folder, run by path or put in `.wf/`.

use super::rig::{NEEDS_A_FIX, assert_landed, calls, gsd_project, planned_project, unpack};
use crate::common::Project;

#[derive(Clone, Copy)]
enum Place {
    ByPath,
    InProject,
}

const PLACES: [Place; 2] = [Place::ByPath, Place::InProject];

impl Place {
    /// Makes the copy, and returns what `wf run` takes for its `workflow`.
    fn install(self, project: &Project, workflow: &str) -> String {
        unpack(project, "scripts");
        match self {
            Self::ByPath => format!("../old/scripts/workflows/{workflow}.lua"),
            Self::InProject => {
                project.sh("mv ../old/scripts .wf && wf trust");
                workflow.to_owned()
            }
        }
    }
}

fn assert_builds(jobs: &str) {
    for place in PLACES {
        let project = planned_project();
        let build = place.install(&project, "build");
        let output = project.wf(&["run", &build, "plan.md", "--json", "--agent-cmd", "agent", "--jobs", jobs]).code(0);
        assert_eq!(output.phases(), "1:verified:1 2:verified:1 3:verified:1");
        assert_landed(&project, &["1", "2", "3"], "");
        project.wf(&["report"]).code(0).says("Part 3");
    }
}

#[test]
fn build_runs() {
    assert_builds("1");
}

#[test]
fn build_runs_in_lanes() {
    assert_builds("2");
}

#[test]
fn ralph_runs() {
    for place in PLACES {
        let project = gsd_project();
        let ralph = place.install(&project, "ralph");
        project.wf(&["run", &ralph, "--agent-cmd", "agent"]).code(0);
        assert_landed(&project, &["01-01", "01-02", "01-03"], "");
    }
}

#[test]
fn verify_runs() {
    for place in PLACES {
        let project = planned_project();
        project.sh("echo whole | tee work-1.txt work-2.txt work-3.txt");
        let verify = place.install(&project, "verify");
        project.wf(&["run", &verify, "plan.md", "--agent-cmd", "agent", "--check", NEEDS_A_FIX]).code(0);
        assert_eq!(calls(&project), "verify fix verify");
    }
}

#[test]
fn the_commands_that_read_scripts_accept_the_copy() {
    let project = planned_project();
    Place::InProject.install(&project, "build");
    project.fake_claude("echo 2.1.0");
    project.wf(&["check"]).code(0);
    project.wf(&["config"]).code(0).says("max_iterations");
    project.wf(&["doctor"]).code(0);
    project.wf(&["list"]).code(0).says(".wf/workflows/build.lua");
}
