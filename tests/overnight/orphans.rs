use rustix::process::Signal;

use crate::common::{Project, Running, WORKER, is_alive, plan, wait_until};

/// Notes its own id and those of four descendants: a plain one, one that ignores SIGTERM, one in a new session, and
/// a daemon whose parent has gone.
const FAMILY: &str = r#"cd "$SCRATCH"; echo $PPID > guard; echo $$ > family
    sleep 600 & echo $! >> family
    sh -c 'trap "" TERM; echo $$ >> family; while :; do sleep 600; done' &
    setsid sleep 600 & echo $! >> family
    (setsid sh -c 'echo $$ >> family; exec sleep 600' &)
    until [ $(wc -l < family) = 5 ]; do sleep 0.01; done; cp family ready.new; mv ready.new ready; cd - > /dev/null"#;

fn start(project: &Project) -> (Running, Vec<String>) {
    let run = project.start(&["build", "plan.md", "--agent-cmd", &format!("{FAMILY}; wait")]);
    (run, project.wait_for_notes("ready"))
}

fn living(family: &[String]) -> usize {
    family.iter().filter(|pid| is_alive(pid)).count()
}

#[test]
fn nothing_survives_a_signal_and_all_is_gone_before_wf_exits() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let project = Project::with_plan(&plan(2));
        let (run, family) = start(&project);
        assert_eq!(living(&family), 5);
        run.signal(signal);
        run.wait().code(130).says("wf resume");
        assert_eq!(living(&family), 0);
        assert_eq!(project.wf(&["status", "--json"]).reason("user_abort").phases(), "1:pending:1 2:pending:0");
    }
}

#[test]
fn nothing_survives_kill_9() {
    let project = Project::with_plan(&plan(1));
    let (run, family) = start(&project);
    run.signal(Signal::KILL);
    wait_until("the family to end", || living(&family) == 0);
}

#[test]
fn nothing_survives_a_normal_end_and_an_open_pipe_holds_nothing_up() {
    let project = Project::with_plan(&plan(1));
    project.build(&format!("{FAMILY}; {WORKER}"), &[]).code(0);
    assert_eq!(living(&project.notes("ready")), 0);
}

#[test]
fn a_resume_ends_what_a_killed_guard_left_before_it_starts_an_agent() {
    let project = Project::with_plan(&plan(1));
    let (run, family) = start(&project);
    run.signal(Signal::STOP);
    project.sh("kill -9 $(cat ../guard)");
    drop(run);
    assert_eq!(living(&family), 5);
    let agent = format!("for pid in $(cat ../ready); do grep -v ') Z' /proc/$pid/stat; done > ../overlap; {WORKER}");
    project.wf(&["resume", "--agent-cmd", &agent]).code(0).says("a killed run had left behind");
    assert_eq!((living(&family), project.notes("overlap")), (0, vec![]));
}

#[test]
fn a_run_whose_guard_is_killed_cleans_up_and_goes_on() {
    let project = Project::with_plan(&plan(1));
    let agent = format!("[ $WF_ATTEMPT = 1 ] && {{ {FAMILY}; wait; }}; {WORKER}");
    let run = project.start(&["build", "plan.md", "--json", "--agent-cmd", &agent]);
    let family = project.wait_for_notes("ready");
    project.sh("kill -9 $(cat ../guard)");
    assert_eq!((run.wait().code(0).phases().as_str(), living(&family)), ("1:unverified:2", 0));
}

#[test]
fn a_closed_output_interrupts_the_run() {
    let project = Project::with_plan(&plan(2));
    let agent = format!("[ $WF_PHASE = 2 ] && sleep 600; {FAMILY}; until [ -e ../go ]; do sleep 0.01; done; {WORKER}");
    let mut run = project.start(&["build", "plan.md", "--agent-cmd", &agent]);
    let family = project.wait_for_notes("ready");
    run.close_stdout();
    project.write("../go", "");
    run.wait().code(130);
    assert_eq!(living(&family), 0);
    project.wf(&["resume", "--agent-cmd", WORKER]).code(0);
    assert_eq!(project.committed_phases(), ["1", "2"]);
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let project = Project::with_plan(&plan(1)).env("AGENT", "kill -HUP $(cat ../pid) && touch work");
    project.sh(r#"echo $$ > ../pid; exec nohup wf build plan.md --agent-cmd "$AGENT""#);
    assert_eq!(project.committed_phases(), ["1"]);
}

#[test]
fn a_reader_that_stalls_does_not_stall_the_run() {
    let project = Project::new();
    project.write("flow.lua", "return { run = function() for i = 1, 5000 do print(('x'):rep(100)) end end }");
    let run = project.start(&["run", "flow.lua"]);
    wait_until("the run to end", || project.wf(&["status", "--json"]).stdout.contains("\"done\""));
    assert_eq!(run.wait().code(0).stdout.lines().filter(|line| line.starts_with('x')).count(), 5000);
}
