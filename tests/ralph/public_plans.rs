use std::fs;

use super::{EXECUTOR, PLAN};
use crate::common::{Project, shared};

const MEETS_MUST_HAVES: &str = r#"mkdir -p bin/lib
{ echo 'invoke_claude() { claude -p "$1"; }; parse_claude_output() { :; }'; seq 60; } > bin/lib/invoke.sh
echo 'source lib/invoke.sh; invoke_claude; get_next_plan_after' > bin/ralph.sh"#;

#[test]
#[ignore = "needs WF_SHARED"]
fn a_real_plan_waits_for_a_later_one_and_is_held_to_its_must_haves() {
    let texts =
        fs::read_dir(shared().join("seeds")).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let real = texts.into_iter().find(|text| text.contains("must_haves:")).unwrap();
    let project = Project::new();
    for (id, text) in [("01", PLAN), ("02", &real), ("03", PLAN)] {
        project.write(&format!(".planning/phases/03-outer-loop-core/03-{id}-PLAN.md"), text);
    }
    let agent = format!("{EXECUTOR}; if [ $WF_ATTEMPT = 2 ]; then {MEETS_MUST_HAVES}; fi");
    project
        .commit()
        .wf(&["ralph", "--agent-cmd", &agent])
        .code(3)
        .says("the artifact bin/lib/invoke.sh does not exist");
    project.wf(&["answer", "retry"]).code(0);
    assert_eq!(project.notes("calls"), ["03-01", "03-03", "03-02", "03-02"]);
}
