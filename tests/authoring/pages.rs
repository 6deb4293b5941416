//! Follows the pages of the manual as a reader would.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::source;
use crate::common::{Output, Project};

/// Saves each `lua` block in the file named last before it, and runs the commands of each `console` block.
/// A settings file must pass `wf check`. In the commands' output, `...` stands for any text and a run of spaces for any other.
pub fn follow(project: &Project, page: &str) {
    let text = source(page);
    let (mut named, mut language, mut commands) = (String::new(), None, 0);
    for event in Parser::new(&text) {
        match (event, language.as_deref()) {
            (Event::Code(code), _) => named = code.into_string(),
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => language = Some(info.into_string()),
            (Event::End(TagEnd::CodeBlock), _) => language = None,
            (Event::Text(code), Some("lua")) => {
                assert!(named.ends_with(".lua"), "{page}: name the file of this block just before it:\n{code}");
                project.write(&named, code.as_bytes());
                if named == ".wf/config.lua" {
                    project.wf(&["check"]).code(0);
                }
            }
            (Event::Text(session), Some("console")) => {
                for exchange in format!("\n{session}").split("\n$ ").skip(1) {
                    let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
                    converse(project, command, expected);
                    commands += 1;
                }
            }
            _ => {}
        }
    }
    assert!(commands > 0, "{page} has no commands");
}

fn converse(project: &Project, command: &str, expected: &str) {
    let output = Output::from(project.command("bash").args(["-c", &format!("{command} 2>&1")]).output().unwrap());
    let output = output.code(if expected.starts_with("error:") { 2 } else { 0 });
    let pattern = regex::escape(&format!("{}\n", expected.trim_end())).replace("\\.\\.\\.\n", ".*\n?");
    let pattern = Regex::new(" +").unwrap().replace_all(&pattern, " +").replace("\\.\\.\\.", ".*");
    let matches = Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(&output.stdout);
    assert!(matches, "`{command}` should print:\n{expected}\nbut printed:\n{}", output.stdout);
}

#[test]
fn the_tutorial_ends_in_a_tested_workflow_of_under_30_lines() {
    let project = Project::new();
    project.write("feature", "").commit().fake_claude("say 'The notes.'");
    follow(&project, "docs/tutorial.md");
    assert_eq!(project.read("NOTES.md"), "The notes.\n");
    assert!(project.read("../prompts").contains("release notes for operators"));
    assert!(project.read(".wf/workflows/notes.lua").lines().count() < 30);
}

#[test]
fn the_recipes_pass_their_tests() {
    let project = Project::new();
    project.wf(&["init"]).code(0);
    follow(&project, "docs/recipes.md");
}

#[test]
fn the_recipes_are_under_30_lines() {
    let page = source("docs/recipes.md");
    let blocks = Regex::new(r"(?s)`(\.wf/workflows/[\w-]+\.lua)`:\s*```lua\n(.*?)```").unwrap();
    let recipes: Vec<_> = blocks.captures_iter(&page).filter(|found| !found[1].ends_with("_test.lua")).collect();
    assert_eq!(recipes.len(), 5);
    recipes.iter().for_each(|found| assert!(found[2].lines().count() < 30, "{} is too long", &found[1]));
}

#[test]
fn the_pages_on_tasks_and_changing_the_build_are_true() {
    for page in ["docs/tasks.md", "docs/change-the-build.md"] {
        let project = Project::with_plan(&crate::common::plan(1));
        project.fake_claude(r#"echo "$WF_PHASE" > "phase-$WF_PHASE.txt"; say "$done""#).wf(&["init"]).code(0);
        follow(&project, page);
    }
}

#[test]
fn the_hook_on_the_page_tags_each_phase() {
    let page = source("docs/change-the-build.md");
    let hook = page.split("```").find(|block| block.contains("function after_phase")).unwrap();
    let project = Project::with_plan(&crate::common::plan(1)).env("WF_TRUST", "1");
    project.write(".wf/config.lua", hook.strip_prefix("lua").unwrap()).commit();
    project.build(crate::common::WORKER, &[]).code(0);
    assert_eq!(project.sh("git tag"), "phase-1");
}

#[test]
fn the_pages_that_need_no_agent_are_true() {
    for page in ["settings", "scripting", "libraries", "agent-calls", "testing", "new-dialect", "events"] {
        follow(&Project::new(), &format!("docs/{page}.md"));
    }
}
