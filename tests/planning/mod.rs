//! The workflows around a build, where a test needs real processes or files. The rest are in `tests/lua/planning`.

mod error_log;
mod real_agents;
mod reviews;

use crate::common::Project;

/// A plan of one phase, which `touch greeting.txt` carries out.
fn greeting_plan(title: &str) -> String {
    format!("# {title}\n\n### Phase 1: Greet [NOT STARTED]\n\n- [ ] Greet\n\n**Verify**: `test -f greeting.txt`\n")
}

/// A project, and an `--agent-cmd` that notes its calls in `$SCRATCH/calls` and runs `review` when it is a reviewer.
fn project_with_agent(review: &str) -> (Project, String) {
    let project = Project::new();
    project.write("../plan.md", greeting_plan("Greeting"));
    let agent = format!(
        r#"echo $WF_ROLE $WF_REVIEWER >> "$SCRATCH/calls"
        case $WF_ROLE in
          name) echo greeting;;
          plan) cat "$SCRATCH/plan.md";;
          review) {review};;
          implement) touch greeting.txt;;
          *) printf 'A report in \351 Latin-1.';;
        esac"#
    );
    (project, agent)
}
