//! `wf.spawn`: a child that is written to while it runs.

use serde_json::json;

use crate::common::{Project, is_alive};

#[test]
fn a_child_answers_each_line_and_both_sides_are_logged() {
    let body = r#"local child <close> = wf.spawn({ "sh", "-c", 'while read -r n; do echo $((n * 2)); done; echo bye >&2; exit 3' })
        local seen = { select(2, child:read(0.01)) }
        for _, n in ipairs({ 2, 21 }) do
          child:write(n .. "\n")
          seen[#seen + 1] = child:read()
        end
        child:close_input()
        seen[#seen + 1] = select(2, child:read())
        local result = child:wait()
        return { seen, result.code, result.stderr, child:write("late"), wf.fs.read((result.log:gsub("log$", "in"))) }"#;
    let expected = json!([["timeout", "4", "42", "ended"], 3, "bye\n", false, "2\n21\n"]);
    assert_eq!(Project::new().lua(body).code(0).result(), expected);
}

#[test]
fn writing_more_than_a_pipe_holds_blocks_nobody() {
    let body = r#"local text, lengths = ("x"):rep(99):gsub(".$", "%0\n"):rep(8000), {}
        for _, program in ipairs({ "cat", "true" }) do
          local child <close> = wf.spawn({ program })
          child:write(text)
          child:close_input()
          lengths[#lengths + 1] = #child:wait().stdout
        end
        return lengths"#;
    assert_eq!(Project::new().lua(body).code(0).result(), json!([800_000, 0]));
}

#[test]
fn one_branch_writes_and_kills_while_another_reads() {
    let body = r#"local child <close> = wf.spawn({ "cat" })
        local heard = wf.signal()
        return wf.parallel({
          function() local line = child:read(); heard.notify(); return { line, child:wait().signal } end,
          function()
            local _, err = pcall(child.read, child)
            child:write("hello\n"); heard.wait(); child:kill()
            return err.message
          end,
        })"#;
    let expected = json!([["hello", 15], "something else is already waiting for this program"]);
    assert_eq!(Project::new().lua(body).code(0).result(), expected);
}

#[test]
fn deadlines_hold_and_a_grace_can_be_withdrawn() {
    let body = r#"local silent <close> = wf.spawn({ "cat" }, { idle_timeout = 0.05 })
        silent:end_after("1h")
        silent:end_after(nil)
        local lingering <close> = wf.spawn({ "cat" })
        lingering:end_after(0.01)
        return { silent:wait().deadline, lingering:wait().lingered }"#;
    assert_eq!(Project::new().lua(body).code(0).result(), json!(["idle", true]));
}

#[test]
fn closing_a_child_ends_what_it_started() {
    let body = r#"local pid
        do
          local child <close> = wf.spawn({ "sh", "-c", "sleep 600 & echo $!; wait" })
          pid = child:read()
        end
        return wf.exec({ "sh", "-c", "kill -0 " .. pid }).ok"#;
    assert_eq!(Project::new().lua(body).code(0).result(), json!(false));
}

#[test]
fn the_machine_is_kept_awake_for_the_length_of_a_run() {
    let project = Project::new();
    project.executable("../bin/systemd-inhibit", r#"echo "$$ $*" > "$SCRATCH/awake"; exec "${@: -1}""#);
    let body = r#"return wf.exec({ "sh", "-c", 'until [ -s "$SCRATCH/awake" ]; do sleep 0.01; done; kill -0 $(cut -d" " -f1 "$SCRATCH/awake")' }).ok"#;
    assert_eq!(project.lua(body).code(0).result(), json!(true));
    let said = project.read("../awake");
    assert!(said.contains("--what=idle:sleep"), "{said}");
    assert!(!is_alive(said.split(' ').next().unwrap()));
}
