use super::assert_has;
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

#[test]
fn help_leads_with_every_bundled_workflow_and_runs_no_script() {
    let project = Project::new();
    let workflows = project.wf(&["list", "--json"]).code(0).json();
    project.wf(&["help", "build"]).code(0).says("--jobs");
    project.wf(&["help", "report"]).code(0).says("--html");
    project.write(".wf/workflows/build.lua", "error('ran')");
    for (words, code) in [(&["--help"][..], 0), (&["-h"], 0), (&["help"], 0), (&[], 2)] {
        let help = project.wf(words).code(code).text();
        let listing = help.split("Commands:").next().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        assert_has(&listing, &["Workflows: build "]);
        assert!(help.find("\n  plan ") < help.find("\n  audit "), "{help}");
        for workflow in workflows.as_array().unwrap() {
            let [name, description] = ["name", "description"].map(|field| workflow[field].as_str().unwrap());
            assert_has(&listing, &[&format!(" {name} {description}")]);
        }
    }
}
