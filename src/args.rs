//! Parsing and `--help` for a workflow, from the arguments that it declares.

use std::path::Path;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Error, IoContext, Result, kind};
use crate::store::Project;
use crate::{clock, files};

/// Options that `wf` itself gives to every workflow.
const RESERVED: [&str; 8] = ["--help", "--json", "--quiet", "--redo", "--restart", "--set", "--tui", "--verbose"];

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Declaration {
    pub description: String,
    pub args: Vec<Declared>,
    /// Whether the workflow names its subject, and so can continue an earlier run.
    pub continues: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declared {
    /// `plan` for a positional argument, `--max-cost` for an option.
    pub name: String,
    help: String,
    #[serde(rename = "type")]
    kind: Kind,
    /// The placeholder in `--help`.
    value: Option<String>,
    choices: Vec<String>,
    default: Option<Value>,
    many: bool,
    optional: bool,
    /// The setting that this argument overrides.
    setting: Option<String>,
    /// An option that cannot be given with this one. On a resume, either displaces the other.
    conflicts: Option<String>,
    /// Not carried over to a resume.
    once: bool,
    /// For a path: the script may touch the rest of its directory too.
    siblings: bool,
    /// For the prelude, which leaves the argument out if another has its name.
    #[serde(rename = "yields")]
    _yields: bool,
    /// For the prelude, which takes its value from the caller.
    #[serde(rename = "inherits")]
    _inherits: Vec<String>,
    /// Left out of `--help`.
    hidden: bool,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    String,
    Path,
    Integer,
    Number,
    Duration,
    Flag,
}

/// The field of `args` that a name stands for.
pub(crate) fn key(name: &str) -> String {
    name.trim_start_matches('-').replace('-', "_")
}

impl Declared {
    fn is_option(&self) -> bool {
        self.name.starts_with("--")
    }

    fn is_required(&self) -> bool {
        !self.is_option() && !self.optional && self.default.is_none()
    }

    fn arg(&self) -> Arg {
        let help = match &self.default {
            Some(default) if self.kind != Kind::Flag => {
                format!("{} [default: {}]", self.help, self.show(default)).trim_start().to_owned()
            }
            _ => self.help.clone(),
        };
        let mut arg = Arg::new(key(&self.name)).help(help).required(self.is_required()).hide(self.hidden);
        if let Some(long) = self.name.strip_prefix("--") {
            arg = arg.long(long.to_owned()).conflicts_with_all(self.conflicts.as_deref().map(key));
        }
        if self.kind == Kind::Flag {
            return arg.action(ArgAction::SetTrue);
        }
        arg.action(if self.many { ArgAction::Append } else { ArgAction::Set })
            .value_name(self.value.clone().unwrap_or_else(|| key(&self.name).to_uppercase()))
            .value_hint(if self.kind == Kind::Path { ValueHint::AnyPath } else { ValueHint::Other })
            .allow_negative_numbers(true)
            .value_parser(self.parser())
    }

    fn show(&self, value: &Value) -> String {
        match (value, value.as_f64()) {
            (Value::String(text), _) => text.clone(),
            (Value::Array(items), _) => items.iter().map(|item| self.show(item)).collect::<Vec<_>>().join(", "),
            (_, Some(seconds)) if self.kind == Kind::Duration => clock::format_duration(seconds),
            _ => value.to_string(),
        }
    }

    /// Whether the default is a value that could have been typed. A setting has checks of its own.
    fn has_fitting_default(&self) -> bool {
        let fits = |value: &Value| match (self.kind, value) {
            (Kind::String | Kind::Path, Value::String(text)) => self.choices.is_empty() || self.choices.contains(text),
            (Kind::Integer, _) => value.is_i64(),
            (Kind::Number | Kind::Duration, _) => value.is_number(),
            (Kind::Flag, _) => value == false,
            _ => false,
        };
        match self.default.as_ref().filter(|_| self.setting.is_none()) {
            None => true,
            Some(Value::Array(items)) => self.many && items.iter().all(fits),
            // An empty Lua table.
            Some(Value::Object(fields)) => self.many && fields.is_empty(),
            Some(value) => !self.many && fits(value),
        }
    }

    fn parser(&self) -> ValueParser {
        let number = |text: &str| text.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
        match self.kind {
            Kind::Integer => {
                (|text: &str| text.parse::<i64>().map(Value::from).or(Err("expected a whole number"))).into()
            }
            Kind::Number => (move |text: &str| number(text).ok_or("expected a number")).into(),
            Kind::Duration => (|text: &str| clock::parse_duration(text).map(Value::from)).into(),
            _ if self.choices.is_empty() => NonEmptyStringValueParser::new().map(Value::from).into(),
            _ => PossibleValuesParser::new(self.choices.clone()).map(Value::from).into(),
        }
    }
}

impl Declaration {
    /// Catches the mistakes on which clap would panic, and those that it would pass over.
    pub fn validate(&self) -> Result<()> {
        let mut previous_positional: Option<&Declared> = None;
        for (index, arg) in self.args.iter().enumerate() {
            let bare = arg.name.strip_prefix("--").unwrap_or(&arg.name);
            let is_word = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
            let rival = arg.conflicts.as_ref().filter(|name| arg.is_option() && **name != arg.name);
            let problem = if !bare.starts_with(|c: char| c.is_ascii_alphabetic()) || !bare.chars().all(is_word) {
                "needs a name such as \"plan\" or \"--max-cost\""
            } else if RESERVED.iter().any(|name| key(name) == key(bare)) {
                "is an option of wf itself"
            } else if self.args[..index].iter().any(|earlier| key(&earlier.name) == key(bare)) {
                "is declared twice"
            } else if arg.kind == Kind::Flag && (!arg.is_option() || arg.many) {
                "is a flag, so its name starts with -- and it has no `many`"
            } else if !arg.choices.is_empty() && arg.kind != Kind::String {
                "has `choices`, so its type must be \"string\""
            } else if !arg.has_fitting_default() {
                "has a `default` that does not fit its `type`, `choices` or `many` (a flag's is false)"
            } else if arg.conflicts.is_some()
                && !self.args.iter().any(|other| other.is_option() && Some(&other.name) == rival)
            {
                "must be an option, and its `conflicts` another"
            } else if !arg.is_option()
                && previous_positional.is_some_and(|p| p.many || (!p.is_required() && arg.is_required()))
            {
                "cannot follow a positional argument that is optional or repeated"
            } else {
                previous_positional = if arg.is_option() { previous_positional } else { Some(arg) };
                continue;
            };
            return Err(Error::new(kind::SCRIPT, format!("the argument `{}` {problem}", arg.name))
                .hint("an argument is written { \"--name\", type = \"integer\", default = 3, help = \"...\" }"));
        }
        Ok(())
    }

    pub fn command(&self, name: &str) -> Command {
        Command::new(name.to_owned())
            .bin_name(format!("wf {name}"))
            .about(self.description.clone())
            .no_binary_name(true)
            .args_override_self(true)
            .args(self.args.iter().map(Declared::arg))
    }

    /// This declaration without its positional arguments, which a resume cannot change.
    pub fn options_only(&self) -> Self {
        Self { args: self.args.iter().filter(|arg| arg.is_option()).cloned().collect(), ..self.clone() }
    }

    /// The arguments that were given. Paths typed in `directory` become paths from the project.
    pub fn given(&self, matches: &ArgMatches, project: &Project, directory: &Path) -> Result<Map<String, Value>> {
        let mut given = Map::new();
        for arg in &self.args {
            let key = key(&arg.name);
            if arg.kind == Kind::Flag {
                given.extend(matches.get_flag(&key).then_some((key, Value::Bool(true))));
                continue;
            }
            let Some(values) = matches.get_many::<Value>(&key) else { continue };
            let locate = |value: &Value| match value.as_str().filter(|_| arg.kind == Kind::Path).map(Path::new) {
                Some(path) => {
                    Ok(project.relative(&files::resolve(&directory.join(path)).during("resolve", path)?).into())
                }
                None => Ok(value.clone()),
            };
            let mut values = values.map(locate).collect::<Result<Vec<_>>>()?;
            given.insert(key, if arg.many { values.into() } else { values.pop().into() });
        }
        Ok(given)
    }

    /// The arguments of a resumed run: those given now, over those that it had.
    pub fn carry_over(&self, stored: &Map<String, Value>, given: &Map<String, Value>) -> Map<String, Value> {
        let mut args = stored.clone();
        for arg in &self.args {
            let own = key(&arg.name);
            if arg.once {
                args.remove(&own);
            }
            if arg.conflicts.as_deref().map(key).is_some_and(|rival| given.contains_key(&rival)) {
                args.remove(&own);
            } else if let Some(rival) = arg.conflicts.as_deref().filter(|_| given.contains_key(&own)) {
                args.remove(&key(rival));
            }
        }
        args.extend(given.clone());
        args
    }

    /// The paths that `args` open to the script.
    pub fn granted<'a>(
        &'a self,
        args: &'a Map<String, Value>,
        project: &'a Project,
    ) -> impl Iterator<Item = std::path::PathBuf> + 'a {
        self.args.iter().filter(|arg| arg.kind == Kind::Path).flat_map(move |arg| {
            let values = args
                .get(&key(&arg.name))
                .map_or(&[][..], |v| v.as_array().map_or(std::slice::from_ref(v), Vec::as_slice));
            values.iter().filter_map(Value::as_str).map(move |path| {
                let mut path = project.root.join(path);
                if arg.siblings && !path.is_dir() {
                    path.pop();
                }
                path
            })
        })
    }
}
