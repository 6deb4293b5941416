//! `wf config [NAME]`.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::silent_context;
use crate::cli::exit::Exit;
use crate::cli::output::{print_json, print_table};
use crate::cli::runtime::block_on;
use crate::error::{Error, Result, kind};
use crate::lua::Host;
use crate::runner::Workflow;
use crate::ui::Stream;
use crate::{clock, text};

/// In characters. The table cuts a longer value short.
const WIDEST_VALUE: usize = 48;

#[derive(clap::Args)]
pub struct Args {
    /// Only this section, or the whole value of this setting
    #[arg(value_name = "SETTING")]
    name: Option<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    /// Change a setting, as for a run (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Setting {
    pub name: String,
    /// A kind's name, or a list of choices.
    #[serde(skip_serializing)]
    pub kind: Value,
    #[serde(default)]
    value: Value,
    origin: String,
}

impl Setting {
    pub async fn all(host: &Rc<Host>, sets: &[String]) -> Result<Vec<Self>> {
        Workflow::inspect(host, sets, "list_settings", ()).await
    }

    /// The value on one line.
    pub fn brief(&self) -> String {
        let shown = match (&self.value, self.value.as_f64()) {
            (Value::Null, _) => "(unset)".to_owned(),
            (Value::String(text), _) if self.kind == "function" => text.clone(),
            (_, Some(seconds)) if self.kind == "duration" => clock::format_duration(seconds),
            (value, _) => value.to_string(),
        };
        text::clip(&shown, WIDEST_VALUE)
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let mut settings = block_on(Setting::all(&silent_context()?.host(None)?, &args.set))?;
    if let Some(name) = &args.name {
        settings = select(settings, name)?;
    } else if !args.json {
        // Such as three for each role of an agent, which would bury the rest.
        settings.retain(|setting| !setting.value.is_null() || setting.name.matches('.').count() < 3);
    }
    match &settings[..] {
        _ if args.json => print_json(&json!(settings)),
        [only] if args.name.as_ref() == Some(&only.name) && only.brief().ends_with('…') => {
            let whole = only.value.as_str().map_or_else(|| only.value.to_string(), str::to_owned);
            Stream::Stderr.say(format!("{} ({}):", only.name, only.origin));
            Stream::Stdout.say(whole.trim_end());
        }
        _ => {
            print_table(&Vec::from_iter(settings.iter().map(|row| [row.name.clone(), row.brief(), row.origin.clone()])))
        }
    }
    Ok(Exit::Done)
}

fn select(settings: Vec<Setting>, name: &str) -> Result<Vec<Setting>> {
    let section = format!("{name}.");
    let (chosen, others): (Vec<_>, Vec<_>) =
        settings.into_iter().partition(|setting| setting.name == name || setting.name.starts_with(&section));
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let names = others.iter().flat_map(|setting| setting.name.split('.').take(1).chain([setting.name.as_str()]));
    let hint = text::did_you_mean(name, names);
    Err(Error::new(kind::USAGE, format!("there is no setting `{name}`"))
        .hint(hint.unwrap_or_else(|| "`wf config` lists them all".to_owned())))
}
