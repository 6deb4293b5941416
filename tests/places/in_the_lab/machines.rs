//! Lanes on the lab's hosts, by ssh, by Kubernetes, and by the manual's place for Slurm.

use super::lab::Lab;
use crate::common::{Project, Running, phase, plan, plan_of, wait_until};

macro_rules! for_each_place {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            for_each_place!(@ $test: ssh "ssh:n1,n2", k8s "k8s:localhost/lab:1", slurm "slurm:all");
        }
    )+};
    (@ $test:ident: $($name:ident $place:literal),+) => {$(
        #[test]
        #[ignore = "needs WF_SHARED"]
        fn $name() {
            let lab = super::Lab::take();
            super::$test(&lab, $place);
            super::wait_until("nothing to be left", || lab.leftovers().is_empty());
        }
    )+};
}

for_each_place!(
    a_merge_conflict_is_mended_there,
    a_killed_build_is_resumed_with_its_files,
    a_cut_link_costs_no_attempt
);

const SLEEP: &str = "sleep 4323";

fn start(project: &Project, place: &str, agent: &str, more: &[&str]) -> Running {
    project.start(&[&["build", "plan.md", "--json", "--on", place, "--agent-cmd", agent], more].concat())
}

fn a_merge_conflict_is_mended_there(lab: &Lab, place: &str) {
    let project = lab.project(&plan_of([phase(1, "dependencies: []"), phase(2, "dependencies: []")]));
    let agent = r#"case $(cat both 2>/dev/null) in *"<<<<<<<"*) echo merged ;; *) sleep 5; echo "$WF_PHASE" ;; esac > new
        mv new both; echo "$(uname -n)$SCRATCH" > "host-$WF_PHASE""#;
    let check = r#"case $(uname -n) in n[12]) ;; *) exit 1 ;; esac"#;
    let output =
        start(&project, place, agent, &["--jobs", "2", "--check", check]).wait().code(0).says("conflicts with");
    assert_eq!(output.phases().matches(":verified:").count(), 2);
    assert_eq!(project.sh("cat both; cat host-? | grep -cx 'n[12]'; git status --porcelain"), "merged\n2");
    project.wf(&["report"]).code(0).says(place.split_inclusive(':').next().unwrap());
}

fn a_killed_build_is_resumed_with_its_files(lab: &Lab, place: &str) {
    let project = lab.project(&plan(1));
    let run =
        start(&project, place, &format!("[ -e begun ] || {{ echo yes > begun; setsid {SLEEP} & {SLEEP}; }}"), &[]);
    let host = lab.await_host_of(SLEEP);
    drop(run);
    wait_until("the agent's end", || !lab.runs(host, SLEEP));
    assert_eq!(project.wf(&["resume", "--json"]).code(0).phases(), "1:unverified:1");
    assert_eq!(project.sh("git show HEAD:begun"), "yes");
}

/// The host is cut off in the middle of a check that would never pass there.
fn a_cut_link_costs_no_attempt(lab: &Lab, place: &str) {
    let project = lab.project(&plan_of([phase(1, "**Verify**: `sh check`")]));
    project.write("check", format!("[ \"$(uname -n)\" != \"$(cat made-on)\" ] || {{ {SLEEP}; exit 1; }}")).commit();
    let run = start(&project, place, "uname -n >> made-on", &["--set", "places.patience=12"]);
    let host = lab.await_host_of(SLEEP);
    lab.cut(host);
    wait_until("the check's end", || !lab.runs(host, SLEEP));
    assert_eq!(run.wait().code(0).says("is lost").phases(), "1:verified:1");
    assert_eq!(project.read("made-on").trim(), host);
    lab.heal();
    lab.await_nodes();
    project.wf(&["gc"]).code(0).never_says("Cannot reach");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn with_no_host_left_the_run_pauses() {
    let lab = Lab::take();
    let project = lab.project(&plan(2));
    let agent = format!(r#"echo x > "phase-$WF_PHASE"; [ "$WF_PHASE" = 1 -o -n "$QUICK" ] || {SLEEP}"#);
    let run = start(&project, "ssh:n1", &agent, &[]);
    lab.cut(lab.await_host_of(SLEEP));
    run.wait().code(3).says("no place is left");
    assert!(!lab.runs("n1", SLEEP));
    project.wf(&["gc"]).code(0).says("Cannot reach ssh:n1");
    project.wf(&["resume"]).code(3).says("ssh:n1 does not work");
    lab.heal();
    let resumed = project.wf(&["resume", "--json", "--set", "places.env=QUICK=1"]);
    assert_eq!(resumed.code(0).phases(), "1:unverified:1 2:unverified:1");
    assert_eq!(lab.leftovers(), "");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn gc_removes_what_a_kill_has_left() {
    let lab = Lab::take();
    for place in ["ssh:n1", "k8s:localhost/lab:1"] {
        let project = lab.project(&plan(1));
        let run = start(&project, place, &format!("echo yes > begun; {SLEEP}"), &[]);
        lab.await_host_of(SLEEP);
        drop(run);
        wait_until("the run's end", || !project.wf(&["status"]).text().contains("running"));
        project.wf(&["gc"]).code(0).says("Removed what");
        wait_until("nothing to be left", || lab.leftovers().is_empty());
        assert_eq!(project.read(project.run_dir().join("lanes/1/begun")), "yes\n");
    }
}

#[test]
#[ignore = "needs WF_SHARED"]
fn a_place_that_does_not_work_is_refused() {
    let lab = Lab::take();
    let project = lab.project(&plan(1));
    project.build("true", &["--on", "ssh:n1,head"]).code(2).says("ssh:head does not work").says("BatchMode");
    project.build("true", &["--on", "k8s:localhost/absent:1"]).code(2).says("ErrImageNeverPull");
    project.wf(&["doctor", "--on", "ssh:n2"]).code(0).says("--on ssh:n2 works");
    wait_until("nothing to be left", || lab.leftovers().is_empty());
}
