use crate::assert_has;
use crate::common::Project;

#[test]
fn the_manual_has_every_command_and_bundled_workflow() {
    let project = Project::new();
    let page = project.wf(&["man"]).code(0).stdout;
    let help = project.wf(&["--help"]).code(0).stdout;
    let listing = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands = listing.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let workflows = project.wf(&["list", "--json"]).code(0).json();
    let workflows = workflows.as_array().unwrap().iter().map(|workflow| workflow["name"].as_str().unwrap());
    for name in commands.chain(workflows).filter(|name| !["", "help"].contains(name)) {
        assert_has(&page, &[&format!("\n.SS wf {name}\n")]);
    }
    assert_has(&page, &[".TH WF 1", r"\-\-max\-iterations", r"\-\-html", r"\-\-json", "EXIT STATUS"]);
}

#[test]
fn the_manual_is_the_same_whatever_scripts_are_around() {
    let project = Project::new();
    let page = project.wf(&["man"]).code(0).stdout;
    project.write(".wf/workflows/build.lua", "error('ran')").write("../home/.config/wf/config.lua", "error('ran')");
    assert_eq!(project.wf(&["man"]).code(0).stdout, page);
}
