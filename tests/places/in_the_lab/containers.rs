//! podman.

use super::lab::Lab;
use crate::common::{plan, wait_until};
use crate::places::sandbox::{WORK, nothing_strays};

#[test]
#[ignore = "needs WF_SHARED"]
fn nothing_strays_from_a_container() {
    let lab = Lab::take();
    lab.load_image();
    nothing_strays(&lab.project(&plan(2)), &["--on", "podman:localhost/lab:1"]);
    let project = lab.project(&plan(2));
    nothing_strays(&project, &["--on", "podman:localhost/lab:1", "--jobs", "2"]);
    project.wf(&["report"]).code(0).says("podman:localhost/lab:1");
    assert_eq!(project.sh("podman ps -aq"), "");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn a_container_has_the_images_programs_and_only_the_named_variables() {
    let lab = Lab::take();
    lab.load_image();
    let project = lab.project(&plan(1)).env("NAMED", "sent").env("UNNAMED", "kept");
    let on = ["--on", "podman:localhost/lab:1"];
    project.build(WORK, &["--on", "podman:localhost/absent:1"]).code(2).says("podman:localhost/absent:1 does not work");
    project.build(WORK, &[&on[..], &["--check", "grep x README"]].concat()).code(2).says("not on PATH in podman:");
    project.build(r#"echo "$NAMED,$UNNAMED" > seen"#, &[&on[..], &["--set", "places.env=NAMED"]].concat()).code(0);
    assert_eq!(project.read("seen"), "sent,\n");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn a_kill_leaves_no_container() {
    let lab = Lab::take();
    lab.load_image();
    let project = lab.project(&plan(1));
    let run = project.start(&["build", "plan.md", "--on", "podman:localhost/lab:1", "--agent-cmd", "sleep 4321"]);
    wait_until("the agent", || lab.runs("head", "sleep 4321"));
    drop(run);
    wait_until("its end", || !lab.runs("head", "sleep 4321"));
    wait_until("the container's removal", || project.sh("podman ps -aq").is_empty());
}
