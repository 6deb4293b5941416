use crate::common::Project;

#[test]
fn a_run_can_be_killed_between_any_two_programs_or_changes_to_files() {
    let body = "wf.exec({ 'touch', 'a' }) wf.exec({ 'touch', 'b' })
        wf.fs.write('c', '') wf.fs.copy('c', 'd') wf.fs.remove('a')";
    let mut states = Vec::new();
    for point in 0.. {
        let project = Project::without_git();
        project.write("../flow.lua", format!("return {{ ephemeral = true, run = function() {body} end }}"));
        if !project.crash_at(point, &["run", "../flow.lua"]) {
            break;
        }
        states.push(project.sh("ls | xargs"));
    }
    assert_eq!(states, ["", "a", "a b c", "a b c d", "b c d"]);
}
