//! The type definitions against the real functions, and in the real language server.

use std::collections::BTreeSet;

use serde_json::Value;

use super::annotations::{Item, Kind, definitions, parse};
use super::{lua_files, pages, source};
use crate::common::{Output, Project, pinned_tool};

type Names = BTreeSet<String>;

fn names(list: &Value) -> Names {
    list.as_array().unwrap().iter().map(|name| name.as_str().unwrap().to_owned()).collect()
}

fn fields(class: &str) -> Names {
    let class = definitions().into_iter().find(|item| item.name == class).unwrap();
    class.members.into_iter().map(|field| field.name).collect()
}

#[track_caller]
fn assert_same(what: &str, declared: &Names, real: &Names) {
    let (imagined, undeclared): (Vec<_>, Vec<_>) =
        (declared.difference(real).collect(), real.difference(declared).collect());
    assert!(declared == real, "{what}: declared but not real: {imagined:?}; real but not declared: {undeclared:?}");
}

#[test]
fn every_function_is_declared_and_every_declaration_is_real() {
    let real = Project::new().lua(
        "local found = {}
        local function walk(path, value)
          found[#found + 1] = path .. (type(value) == 'function' and '()' or '')
          for key, member in pairs(type(value) == 'table' and value or {}) do
            if value ~= wf.run or type(member) == 'function' then walk(path .. '.' .. key, member) end
          end
        end
        walk('wf', wf)
        return found",
    );
    let describe = |item: Item| match item.kind {
        Kind::Function => Some(format!("{}()", item.name)),
        Kind::Value => Some(item.name),
        Kind::Class | Kind::Alias => None,
    };
    let declared = definitions().into_iter().filter(|item| item.name.starts_with("wf")).filter_map(describe);
    assert_same("wf", &declared.collect(), &names(&real.code(0).result()));
}

#[test]
fn a_test_is_given_what_is_declared() {
    let project = Project::new();
    let real = project.scratch.join("real");
    let test = format!(
        "require('test')('lists', function(t)
          wf.exec({{ 'tee', '{}' }}, {{ stdin = wf.json.encode(require('list').keys(t)) }})
        end)",
        real.display()
    );
    project.write("t_test.lua", test).wf(&["test", "t_test.lua"]).code(0);
    let functions = definitions().into_iter().filter_map(|item| Some(item.name.strip_prefix("t.")?.to_owned()));
    let declared = functions.chain(fields("test.Context")).collect();
    assert_same("t", &declared, &names(&serde_json::from_str(&project.read(real)).unwrap()));
}

#[test]
fn parameters_are_annotated_and_agree_with_the_functions_written_in_lua() {
    let prelude: Vec<_> = lua_files("src/lua/prelude").into_iter().flat_map(|path| parse(&source(path))).collect();
    let mut compared = 0;
    for declared in definitions().iter().filter(|item| item.kind == Kind::Function) {
        let annotated: Vec<_> = declared.members.iter().map(|member| member.name.clone()).collect();
        assert_eq!(annotated, declared.parameters, "the @param lines of {}", declared.name);
        if let Some(real) = prelude.iter().find(|real| real.name == declared.name.replacen("wf.", "api.", 1)) {
            // A parameter may have another name inside, but not another place.
            let (inside, outside) = (&real.parameters, &declared.parameters);
            let moved = inside.iter().zip(outside).any(|(name, public)| name != public && outside.contains(name));
            assert!(inside.len() == outside.len() && !moved, "{} takes {inside:?}, not {outside:?}", declared.name);
            compared += 1;
        }
    }
    assert!(compared >= 10, "found only {compared} of the prelude's functions");
}

/// An unknown option is answered with a list of the real ones.
#[test]
fn the_declared_options_are_those_that_are_accepted() {
    let project = Project::new();
    for (class, script) in [
        ("wf.ExecOptions", "return { run = function() wf.exec({ 'true' }, { zzzz = 1 }) end }"),
        ("wf.Question", "return { run = function() wf.ask({ question = '?', zzzz = 1 }) end }"),
        ("wf.Argument", "return { run = print, args = { { 'a', zzzz = 1 } } }"),
        ("wf.Workflow", "return { run = print, zzzz = 1 }"),
    ] {
        let document = project.write("flow.lua", script).wf(&["flow.lua", "--json"]).json();
        let (_, listed) = document["error"]["hint"].as_str().unwrap().split_once(" are ").unwrap();
        let declared = fields(class).into_iter().map(|name| name.replace("[1]", "name")).collect();
        assert_same(class, &declared, &listed.split(", ").map(str::to_owned).collect());
    }
}

#[test]
fn results_have_the_declared_fields() {
    let output = Project::new().lua(
        r"local function keys(...)
          local all = {}
          for _, value in ipairs({ ... }) do for key in pairs(value) do all[key] = true end end
          return require('list').keys(all)
        end
        return {
          ['wf.ExecResult'] = keys(wf.exec({ 'true' }), wf.exec({ 'sleep', '60' }, { timeout = 0.01 })),
          ['wf.Block'] = keys(table.unpack(wf.markdown.outline('# a\n\n> b\n\n```sh\nc\n```\n'))),
          ['wf.Error'] = keys((select(2, pcall(wf.fail, { message = 'a', hint = 'b', reason = 'c' })))),
        }",
    );
    for (class, real) in output.code(0).result().as_object().unwrap() {
        assert_same(class, &fields(class), &names(real));
    }
}

/// What lua-language-server says of the project, one line for each place.
fn diagnostics(project: &Project) -> Vec<String> {
    let mut command = std::process::Command::new(pinned_tool("lint", "lua-language-server"));
    command.args(["--check", ".", "--checklevel=Warning", "--logpath", "../logs"]).current_dir(&project.root);
    let said = strip_ansi_escapes::strip_str(Output::from(command.output().unwrap()).stdout.replace('\r', "\n"));
    assert!(said.contains("Diagnosis complete"), "{said}");
    let lines: Names =
        said.lines().filter(|line| line.contains("[Warning]") || line.contains("[Error]")).map(Into::into).collect();
    // An editor does not diagnose its libraries, and `.ci/lint` checks their originals.
    lines.into_iter().filter(|line| !line.starts_with(".wf/editor/")).collect()
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn after_init_the_language_server_knows_the_api_the_libraries_and_the_settings() {
    let project = Project::new();
    project.wf(&["init"]).code(0);
    pages::follow(&project, "docs/recipes.md");
    project.wf(&["new", "hello"]).code(0);
    for name in ["build", "context"] {
        project.wf(&["eject", name]).code(0);
    }
    assert_eq!(diagnostics(&project), [""; 0]);

    project.write(".wf/lib/mine.lua", "return { f = function() end }");
    let mistakes = "wf.fs.read(1)\nwf.fs.raed('a')\nrequire('git').run('.', 'status')\nrequire('mine').f(1)\n";
    project.write(".wf/workflows/wrong.lua", mistakes);
    project.write(
        ".wf/config.lua",
        "---@type wf.Settings\nreturn {\nbuild = { fresh = 1 },\nhooks = { after_phase = function(p) print(p.titel) end } }",
    );
    let found = diagnostics(&project);
    for place in ["wrong.lua:1", "wrong.lua:2", "wrong.lua:3", "wrong.lua:4", "config.lua:3", "config.lua:4"] {
        assert!(found.iter().any(|line| line.contains(place)), "nothing at {place} in {found:#?}");
    }
}
