use crate::common::{Output, Project};

#[test]
fn whichever_thread_cannot_start_is_named_with_a_remedy() {
    const STACK_KB: u64 = 1 << 20;
    let project = Project::new().env("RUST_MIN_STACK", &(STACK_KB << 10).to_string());
    project.write("flow.lua", "return { run = function() end }");
    let run_with_room_for = |threads: u64| {
        let limit = threads * STACK_KB + STACK_KB / 4 * 3;
        let script = format!("ulimit -v {limit}; exec wf run flow.lua --json --set notify.command=true");
        Output::from(project.command("bash").args(["-c", &script]).output().unwrap())
    };
    let purposes = ["watch for signals", "enforce the limits", "send notifications", "show the run"];
    for (threads, purpose) in (0..).zip(purposes) {
        let output = run_with_room_for(threads).code(2).says(&format!("cannot start a thread to {purpose}"));
        assert_eq!(output.says("ulimit -v").json()["error"]["kind"], "limit");
    }
    run_with_room_for(4).code(0);
}
