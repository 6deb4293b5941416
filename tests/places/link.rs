//! The two ends of a link, joined by nothing but a shell.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::common::{Project, is_alive, wait_until};

/// `far(script, options)` runs a script through a carrier that greets like a login and always exits with 0.
const FAR: &str = r#"local function far(script, options)
  options = options or {}
  local carrier = { "sh", "-c", options.carrier or "echo Welcome; wf __far; exit 0" }
  options.through = { carrier = carrier, cwd = wf.run.project, patience = options.patience or 60 }
  options.through.postscript = options.postscript and { argv = { "sh", "-c", options.postscript }, output = "said" }
  options.carrier, options.patience, options.postscript = nil, nil, nil
  return wf.exec(type(script) == "string" and { "sh", "-c", script } or script, options)
end"#;

#[test]
fn a_command_ends_there_as_it_would_here() {
    let flow = r#"local plain = far("cat; echo $WORD >&2; exit 3", { stdin = ("é"):rep(300000), env = { WORD = "said" } })
        return { plain.code, #plain.stdout, plain.stderr, far("kill -9 $$").signal, far("kill -HUP $$").code,
          far({ "absent-program" }).code, far("sleep 600", { timeout = 0.5 }).timed_out }"#;
    let result = Project::new().lua(&format!("{FAR}\n{flow}")).code(0).result();
    assert_eq!(result, json!([3, 600_000, "said\n", 9, 129, 127, true]));
}

#[test]
fn a_postscript_comes_whole_or_not_at_all_and_leaves_the_result_alone() {
    let flow = r#"local results = {}
        for _, postscript in ipairs({ "echo half; exit 1", "yes", "head -c 1100000 /dev/zero", "echo whole" }) do
          local ran = far("echo own; exit 3", { postscript = postscript })
          table.insert(results, { ran.code, ran.stdout, wf.fs.exists("said") and wf.fs.read("said") })
        end
        return results"#;
    let result = Project::new().lua(&format!("{FAR}\n{flow}")).code(0).result();
    let without = json!([3, "own\n", false]);
    assert_eq!(result, json!([without, without, without, [3, "own\n", "whole\n"]]));
}

#[test]
fn only_the_far_end_can_say_that_a_command_has_passed() {
    let flow = r#"local results = {}
        for _, carrier in ipairs({ "echo no route >&2; exit 0", "sleep 600", "wf __far | head -c 30" }) do
          local ran = far("seq 1000", { carrier = carrier, patience = 1 })
          table.insert(results, { ran.ok, ran.lost, carrier:find("route") and wf.text.trim(ran.stderr) })
        end
        return results"#;
    let result = Project::new().lua(&format!("{FAR}\n{flow}")).code(0).result();
    assert_eq!(result, json!([[false, true, "no route"], [false, true], [false, true]]));
}

#[test]
fn a_far_end_that_hears_nothing_ends_its_whole_tree() {
    let project = Project::new();
    let flow = r#"return far([[setsid sleep 600 & echo $! > "$SCRATCH/daemon"; sleep 600]], {
        carrier = [[echo $PPID > "$SCRATCH/near"; exec wf __far]], patience = 2 }).lost"#;
    project.write("flow.lua", format!("return {{ run = function()\n{FAR}\n{flow}\nend }}"));
    let run = project.start(&["run", "flow.lua", "--json"]);
    let daemon = project.wait_for_notes("daemon").remove(0);
    let near = Pid::from_raw(project.notes("near")[0].parse().unwrap()).unwrap();
    kill_process(near, Signal::STOP).unwrap();
    wait_until("the far tree to end", || !is_alive(&daemon));
    kill_process(near, Signal::CONT).unwrap();
    // It was ended for the link's sake, which is no verdict on the command.
    assert_eq!(run.wait().code(0).result(), json!(true));
}
