//! `wf.mcp.serve`, with a shell script as the client.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::Project;

/// Defines `ask(server, requests)`, which returns the replies. The client has no environment, as under Codex.
const CLIENT: &str = r#"local function ask(server, requests)
  local hello = { protocolVersion = "2025-06-18", capabilities = {}, clientInfo = { name = "test", version = "1" } }
  local lines = {
    wf.json.encode({ jsonrpc = "2.0", id = 0, method = "initialize", params = hello }),
    wf.json.encode({ jsonrpc = "2.0", method = "notifications/initialized" }),
  }
  for id, request in ipairs(requests) do
    local method = request.name and "tools/call" or "tools/list"
    lines[#lines + 1] = wf.json.encode({ jsonrpc = "2.0", id = id, method = method, params = request })
  end
  local replies, count = {}, 0
  wf.exec({ "sh", "-c", '{ cat; sleep 600; } | env -i "$@"', "sh", server.command, table.unpack(server.args) }, {
    stdin = table.concat(lines, "\n") .. "\n",
    timeout = 90,
    on_json = function(reply)
      replies[reply.id], count = reply.id > 0 and (reply.result or reply.error) or nil, count + 1
      return count > #requests and "stop" or nil
    end,
  })
  return replies
end
local function tool(name, run, schema)
  return { name = name, description = "Does " .. name, run = run, schema = schema }
end"#;

fn run(project: &Project, body: &str) -> crate::common::Output {
    project.lua(&format!("{CLIENT}\n{body}"))
}

fn answers(replies: &Value) -> Vec<(bool, &str)> {
    let replies = replies.as_array().unwrap().iter();
    replies.map(|it| (it["isError"] == false, it["content"][0]["text"].as_str().unwrap())).collect()
}

#[test]
fn tools_are_listed_with_schemas_that_are_valid() {
    let flow = r#"local schema = { properties = { text = { type = "string" } }, required = {} }
        return wf.mcp.serve({ tool("plain", print), tool("typed", print, schema) }, function(server)
          return ask(server, { {} })[1].tools
        end)"#;
    let typed = json!({ "type": "object", "properties": { "text": { "type": "string" } } });
    let expected = json!([
        { "name": "plain", "description": "Does plain", "inputSchema": { "type": "object", "properties": {} } },
        { "name": "typed", "description": "Does typed", "inputSchema": typed },
    ]);
    assert_eq!(run(&Project::without_git(), flow).code(0).result(), expected);
}

#[test]
fn values_and_errors_go_back_to_the_agent() {
    let flow = r#"local tools = {
          tool("shout", function(input) return wf.exec({ "tr", "a-z", "A-Z" }, { stdin = input.text }).stdout end, { required = { "text" } }),
          tool("table", function() return { ok = true } end),
          tool("nothing", function() end),
          tool("refuse", function() wf.fail({ message = "no", hint = "try later" }) end),
          tool("buggy", function(input) return input.a.b end),
        }
        return wf.mcp.serve(tools, function(server)
          return ask(server, { { name = "shout", arguments = { text = "a\né" } }, { name = "shout" },
            { name = "table" }, { name = "nothing" }, { name = "refuse" }, { name = "buggy" } })
        end)"#;
    let output = run(&Project::without_git(), flow).code(0).says("the tool buggy failed: ").never_says("tool refuse");
    let expected = [
        (true, "A\né"),
        (false, r#"the input does not fit the tool's schema: "text" is a required property"#),
        (true, r#"{"ok":true}"#),
        (true, "Done."),
        (false, "no\ntry later"),
        (false, "attempt to index a nil value (field 'a')"),
    ];
    assert_eq!(answers(&output.result()), expected);
}

#[test]
fn large_values_pass_both_ways_and_an_unknown_tool_harms_nothing() {
    let flow = r#"local text = ("é"):rep(1 << 20)
        return wf.mcp.serve({ tool("echo", function(input) return input.text end) }, function(server)
          local replies = ask(server, { { name = "absent" }, { name = "echo", arguments = { text = text } } })
          return { replies[1].message, replies[2].content[1].text == text }
        end)"#;
    assert_eq!(run(&Project::without_git(), flow).code(0).result(), json!(["there is no tool `absent`", true]));
}

#[test]
fn calls_that_run_at_once_each_have_their_own_tools() {
    let flow = r#"local function branch(name)
          return function()
            return wf.mcp.serve({ tool("who", function() return name end) }, function(server)
              ask(server, { {} })
              return ask(server, { { name = "who" } })[1]
            end)
          end
        end
        return wf.parallel({ branch("one"), branch("two") })"#;
    assert_eq!(answers(&run(&Project::without_git(), flow).code(0).result()), [(true, "one"), (true, "two")]);
}

#[test]
fn the_socket_is_private_and_goes_with_the_call_however_long_the_temporary_path_is() {
    let flow = r#"local server, mode
        local _, err = pcall(wf.mcp.serve, {}, function(given)
          server, mode = given, wf.exec({ "sh", "-c", 'ls -ld "${0%/*}"', given.args[2] }).stdout:sub(1, 10)
          ask(server, { {} })
          wf.fail("the call failed")
        end)
        return { err.message, mode, server.args[2], wf.exec({ server.command, table.unpack(server.args) }).stderr }"#;
    for name in ["short".to_owned(), "long".repeat(30)] {
        let project = Project::without_git();
        let directory = project.write(&format!("../{name}/file"), "").scratch.join(name);
        let project = project.env("TMPDIR", directory.to_str().unwrap());
        let result = run(&project, flow).code(0).result();
        assert!(!Path::new(result[2].as_str().unwrap()).parent().unwrap().exists());
        assert_eq!([&result[0], &result[1]], ["the call failed", "drwx------"]);
        assert!(result[3].as_str().unwrap().contains("only while the call that offered them lasts"));
    }
}

#[test]
fn a_tool_that_is_still_running_ends_with_the_call() {
    let flow = r#"local began, cleaned = wf.signal(), false
        local slow = tool("slow", function()
          local _ <close> = setmetatable({}, { __close = function() cleaned = true end })
          began.notify()
          wf.sleep(3600)
        end)
        local socket = wf.mcp.serve({ slow }, function(server)
          pcall(wf.parallel, { function() began.wait() wf.fail("gave up") end, function() ask(server, { { name = "slow" } }) end })
          return server.args[2]
        end)
        return { cleaned, socket }"#;
    let project = Project::without_git();
    let result = run(&project, flow).code(0).result();
    assert_eq!(result[0], true);
    assert!(!Path::new(result[1].as_str().unwrap()).parent().unwrap().exists());
}

#[test]
fn a_tool_can_pause_the_run() {
    let flow = r#"wf.mcp.serve({ tool("stop", function() wf.pause("a tool asked") end) }, function(server)
          ask(server, { { name = "stop" } })
        end)"#;
    run(&Project::without_git(), flow).code(3).says("a tool asked");
}

#[test]
fn a_tool_that_no_agent_could_use_is_refused() {
    let project = Project::without_git();
    for (tools, message) in [
        ("tool('a', print)", "the tools must be a list"),
        ("{ tool('a b', print) }", "`a b` cannot be a tool's name"),
        ("{ tool(('a'):rep(49), print) }", "at most 48"),
        ("{ tool('a', print), tool('a', print) }", "two tools are named `a`"),
        ("{ tool('a') }", "tool 1: `run` must be a function"),
        ("{ tool('a', print, { type = 'string' }) }", "must describe an object"),
        ("{ { name = 'a', scheme = {} } }", "did you mean `schema`?"),
    ] {
        run(&project, &format!("wf.mcp.serve({tools}, print)")).code(1).says(message);
    }
}

#[test]
fn a_temporary_directory_is_removed_without_following_its_links() {
    let project = Project::new();
    let flow = r#"local path
        do
          local directory <close> = wf.fs.temporary()
          path = directory.path
          wf.fs.write(path .. "/deep/file", "text")
          assert(wf.exec({ "ln", "-s", wf.run.project, path .. "/link" }).ok)
        end
        return wf.fs.exists(path)"#;
    assert_eq!(project.lua(flow).code(0).result(), false);
    assert!(project.exists("README"));
}
