//! `wf.render`, and what the settings need to check a template before it is used.

use std::collections::HashMap;

use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use mlua::{Lua, Value};

use super::Module;
use crate::error::{Error, Result, kind};
use crate::lua::Host;
use crate::lua::convert::to_json;

const NAME: &str = "template";

pub(super) fn register(wf: &Module<'_>, kernel: &Module<'_>) -> mlua::Result<()> {
    wf.function("render", render)?;
    kernel.function("template_variables", variables)?;
    Ok(())
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    // Printing a variable that is not there is an error; testing it with `if` is not.
    environment.set_undefined_behavior(minijinja::UndefinedBehavior::SemiStrict);
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the usual ones"));
    environment
}

fn invalid(template: &str, cause: &minijinja::Error) -> Error {
    let line = cause.line().and_then(|number| template.lines().nth(number.saturating_sub(1))).unwrap_or_default();
    Error::new(kind::API, format!("wf.render: {cause}")).hint(format!("that line of the template is: {}", line.trim()))
}

fn render(lua: &Lua, _: &Host, (template, values): (String, Value)) -> Result<String> {
    let values = to_json(lua, &values)?;
    environment().render_named_str(NAME, &template, Serde(&values)).map_err(|cause| invalid(&template, &cause))
}

/// The set of the names that the template expects to be given.
fn variables(_: &Lua, _: &Host, template: String) -> Result<HashMap<String, bool>> {
    let environment = environment();
    let parsed = environment.template_from_named_str(NAME, &template).map_err(|cause| invalid(&template, &cause))?;
    let mut names = parsed.undeclared_variables(false);
    for (builtin, _) in environment.globals() {
        names.remove(builtin);
    }
    Ok(names.into_iter().map(|name| (name, true)).collect())
}
