//! Each phase's diff in the page.

use super::{assert_has, html};
use crate::common::{Project, WORKER, phase, plan, plan_of};

#[test]
fn a_diff_is_text_has_the_agents_own_commits_and_ignores_the_work_tree() {
    let project = Project::with_plan(&plan(1));
    let agent = r#"echo '</pre><script>x</script>' > 'a <b>.html'; git add .; git commit -qm mine
        printf 'x\0y' > image.png; printf '\033[2Jcaf\351\r\n' > latin.txt"#;
    project.build(agent, &[]).code(0);
    project.sh("echo uncommitted > latin.txt; git config diff.external false; git config color.ui always");
    let page = html(&project);
    assert_has(&page, &["<code>a &lt;b&gt;.html</code> <span", "&lt;script&gt;x", "Binary files", ">+caf\u{fffd}<"]);
    assert!(!page.contains("<script") && !page.contains('\x1b') && !page.contains("uncommitted"), "{page}");
}

#[test]
fn a_lanes_diff_has_none_of_the_work_that_landed_before_it() {
    let project = Project::with_plan(&plan_of([1, 2].map(|id| phase(id, "dependencies: []"))));
    let meet =
        r#"touch "$SCRATCH/in-$WF_PHASE"; until [ -e "$SCRATCH/in-1" -a -e "$SCRATCH/in-2" ]; do sleep 0.05; done"#;
    project.build(&format!("{meet}; {WORKER}"), &["--jobs", "2"]).code(0);
    let page = html(&project);
    assert_eq!([1, 2].map(|id| page.matches(&format!("<summary><code>phase-{id}.txt")).count()), [1, 1]);
}

#[test]
fn a_huge_diff_is_cut_and_says_how_to_see_the_rest() {
    let project = Project::with_plan(&plan(1));
    project.build("seq 300000 > a.txt; echo small > z.txt", &[]).code(0);
    let page = html(&project);
    assert!(page.len() < 300_000, "{} bytes", page.len());
    assert_has(&page, &[">+300000<", "more lines", ">+small<", "cut short; <code>git diff "]);
}

#[test]
fn a_commit_that_is_gone_or_is_no_commit_is_said_to_be_missing() {
    let project = Project::new();
    let commits = "{ ('a'):rep(40), '--output=../written' }";
    project.lua(&format!("for id, commit in ipairs({commits}) do wf.emit('task', {{ id = id, commit = commit }}) end"));
    assert_eq!(html(&project).matches("cannot show this commit").count(), 2);
    assert!(!project.exists("../written"));
}
