//! What a report says of the checks behind its verdict.

use super::{assert_has, html, markdown};
use crate::common::{Project, WORKER, phase, plan_of};

#[test]
fn the_headline_says_when_no_project_check_ran() {
    let project = Project::with_plan(&plan_of([phase(1, "**Verify**: `true`")]));
    project.build(WORKER, &[]).code(0);
    assert_has(&markdown(&project), &["**The one phase is verified. No project check ran.**", "`--check`"]);
}

#[test]
fn a_check_that_is_found_later_takes_that_back() {
    let project = Project::new();
    project.lua("wf.emit('unchecked', {}) wf.emit('check', { command = 'suite', ok = true })");
    assert_has(&markdown(&project), &["**1 of 1 check passed.**"]);
}

#[test]
fn a_check_has_its_directory_its_time_and_its_flakiness() {
    let project = Project::new();
    project.lua(
        "local function check(task, flaky)
           wf.emit('check', { task = task, command = 'suite', dir = 'pkg', ok = true, seconds = 1.8, flaky = flaky })
         end
         check()
         wf.emit('task', { id = 1, status = 'running' })
         check(1, true)
         wf.emit('task', { id = 1, status = 'verified' })
         check()",
    );
    let report = markdown(&project);
    assert_has(&report, &["`suite` in `pkg` passed in 1.8s (flaky)\n", "in `pkg` passed at the end. It is flaky."]);
    assert_has(&html(&project), &["in <code>pkg</code>", ">flaky</span>"]);
    let document = project.wf(&["report", "--json"]).code(0).json();
    let check = &document["parts"][0]["checks"][0];
    assert_eq!((&check["dir"], &check["flaky"]), (&"pkg".into(), &true.into()));
}

#[test]
fn notices_come_before_the_outcomes() {
    let project = Project::new();
    project.lua("wf.emit('task', { id = 1, status = 'failed' }) wf.log('careful', 'warn')");
    for document in [markdown(&project), html(&project)] {
        assert!(document.find("Notice: careful").unwrap() < document.find("1 failed").unwrap(), "{document}");
    }
}

#[test]
fn a_task_that_is_no_longer_verified_shows_its_later_status() {
    for status in ["failed", "unverified"] {
        let project = Project::new();
        project.lua(&format!(
            "for id = 1, 2 do
               wf.emit('task', {{ id = id, status = 'running' }})
               wf.emit('task', {{ id = id, status = 'verified', commit = 'abcdef0' }})
             end
             wf.emit('task', {{ id = 1, status = '{status}', note = 'red on the final tree' }})
             wf.emit('tasks', {{ tasks = {{ {{ id = 1, status = '{status}' }}, {{ id = 2 }} }} }})"
        ));
        let (report, finding) = (markdown(&project), format!("it is now {status}: red on the final tree"));
        assert_has(&report, &["**1 of 2 tasks is verified.**", &format!("| {status} | abcdef0 |"), &finding]);
        assert_has(&report, &["| red on the final tree |"]);
        assert!(!report.contains("no attempt was accepted") && !report.contains("agent's word"), "{report}");
        assert_has(&html(&project), &[&finding, "red on the final tree</small>"]);
    }
}

#[test]
fn a_checks_result_and_its_time_read_as_a_sentence() {
    let project = Project::new();
    project.lua("wf.emit('check', { command = 'make', ok = true, seconds = 1.8 })").code(0);
    assert_has(&markdown(&project), &["`make` passed in 1.8s\n"]);
}
