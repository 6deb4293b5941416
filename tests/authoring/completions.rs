use crate::common::{Output, Project, wait_until};

const FLOW: &str = "print('noise') return { description = 'Ships it', run = print, args = {
    { '--target', choices = { 'staging', 'live', '$(touch x)' } }, { 'speed', choices = { 'fast' } } } }";

/// What the bash script offers for the last word of `line`, in a shell that loaded it before `then` ran.
fn bash(project: &Project, then: &str, line: &str) -> String {
    project.sh(&format!(
        r#"eval "$(wf completions bash)"; {then}
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _wf; echo "${{COMPREPLY[*]}}""#
    ))
}

fn with_workflow() -> Project {
    let project = Project::new().env("WF_TRUST", "1");
    project.write(".wf/workflows/ship.lua", FLOW);
    project
}

#[test]
fn a_new_workflow_is_offered_without_a_new_script() {
    assert_eq!(bash(&Project::new(), "wf new ship > /dev/null", "wf shi"), "ship");
}

#[test]
fn commands_options_choices_settings_and_runs_are_offered() {
    let project = with_workflow();
    let run = project.wf(&["ship", "fast", "--json"]).code(0).json();
    for (line, offered) in [
        ("wf doc", "doctor"),
        ("wf run shi", "ship"),
        ("wf check shi", "ship"),
        ("wf ship --ta", "--target"),
        ("wf run .wf/workflows/ship.lua --js", "--json"),
        ("wf ship --target ''", "staging live"),
        ("wf ship --target = l", "live"),
        ("wf ship --target =", "staging live"),
        ("wf ship --set a = b : c ''", "fast"),
        ("wf ship --target=l", "--target=live"),
        ("wf ship --target live ''", "fast"),
        ("wf build --set context.thr", "context.threshold="),
        ("wf config context.thr", "context.threshold"),
        ("wf eject contex", "context"),
        ("wf completions ''", "bash zsh fish"),
        ("wf status ''", run["run_id"].as_str().unwrap()),
        // Left to the shell, which offers files.
        ("wf build ''", ""),
        ("wf absent ''", ""),
    ] {
        assert_eq!(bash(&project, "", line), offered, "{line}");
    }
}

#[test]
fn a_project_that_is_not_trusted_is_not_run() {
    let project = Project::new();
    project.write(".wf/workflows/ship.lua", FLOW);
    assert_eq!(bash(&project, "", "wf shi"), "");
    assert_eq!(bash(&project, "", "wf build --max-it"), "--max-iterations");
}

#[test]
#[ignore = "needs fish"]
fn fish_offers_workflows_with_their_descriptions_and_files() {
    let project = with_workflow();
    project.allow_tool("fish");
    let offered =
        |line: &str| project.sh(&format!("fish -N -c 'wf completions fish | source; complete -C \"{line}\"'"));
    assert_eq!(offered("wf shi"), "ship\tShips it");
    assert_eq!(offered("wf ship --target "), "live\nstaging");
    assert_eq!(offered("wf build READ"), "README");
}

#[test]
#[ignore = "needs tmux and zsh"]
fn a_tab_completes_the_line_in_bash_and_zsh() {
    for (shell, setup) in [("bash --norc", ":"), ("zsh -f", "autoload compinit; compinit -uD")] {
        let project = with_workflow();
        let name = shell.split(' ').next().unwrap();
        ["tmux", "zsh"].into_iter().for_each(|tool| project.allow_tool(tool));
        let socket = project.scratch.join("tmux");
        let tmux =
            |args: &[&str]| Output::from(project.command("tmux").arg("-S").arg(&socket).args(args).output().unwrap());
        // The shell, and with it the server, ends by itself if the test fails.
        tmux(&["-f", "/dev/null", "new-session", "-d", "-x", "200", &format!("TMOUT=100 {shell}")]).code(0);
        tmux(&["send-keys", "-l", &format!("{setup}; eval \"$(wf completions {name})\"; echo rea''dy\n")]).code(0);
        let shows = |text: &str| tmux(&["capture-pane", "-p"]).stdout.contains(text);
        wait_until("the shell", || shows("ready"));
        tmux(&["send-keys", "-l", "wf shi\t--ta\tl\t--set context.thr\t1 f\tREAD\t"]).code(0);
        wait_until(name, || shows("wf ship --target live --set context.threshold=1 fast README"));
        tmux(&["kill-server"]).code(0);
    }
}
