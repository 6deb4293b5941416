//! The report as Markdown and as a page. Whatever a template prints is escaped unless a filter has made it safe.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, context};

use super::section::Section;
use super::{Report, markup, tone};
use crate::clock;
use crate::error::{Error, Result, kind};
use crate::text::{clip, count, printable};

/// GitHub refuses a description of more than 65,536 characters; this leaves room for some words of one's own.
const LONGEST_MARKDOWN: usize = 60_000;

impl Report {
    /// With as much detail as a pull request has room for.
    pub fn markdown(&self) -> Result<String> {
        let mut environment = environment()?;
        environment.add_filter("code", |text: &str| Value::from_safe_string(markup::code(text)));
        environment.add_filter("block", |text: &str| Value::from_safe_string(markup::block(text)));
        environment.add_filter("passage", |text: &str| Value::from_safe_string(markup::passage(text)));
        environment.set_formatter(|output, _, value| {
            let text = value.to_string();
            if value.is_safe() {
                return Ok(output.write_str(&text)?);
            }
            // A template's own `" in " ~ name` must stay apart from the word before it.
            let gap = if text.starts_with(' ') { " " } else { "" };
            Ok(output.write_str(&format!("{gap}{}", markup::inline(&text)))?)
        });
        let (report, mut markdown) = (Value::from(Serde(self)), String::new());
        for detail in ["all", "doubtful", "table", "least"] {
            let values = context! { detail, ..report.clone() };
            markdown =
                environment.render_named_str("report.md", include_str!("report.md.jinja"), values).map_err(fault)?;
            if markdown.len() <= LONGEST_MARKDOWN {
                break;
            }
        }
        Ok(markdown)
    }

    /// One page, with no script and nothing to fetch.
    pub fn html(mut self) -> Result<String> {
        Section::add_diffs(&mut self.sections, &self.root);
        let style = Value::from_safe_string(include_str!("report.css").to_owned());
        let values = context! { style, ..Value::from(Serde(&self)) };
        environment()?.render_named_str("report.html", include_str!("report.html.jinja"), values).map_err(fault)
    }
}

fn environment() -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.map_err(fault)?);
    environment.set_formatter(|output, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => minijinja::escape_formatter(output, state, &printable(text).into()),
        None => minijinja::escape_formatter(output, state, value),
    });
    environment.add_filter("count", count);
    environment.add_filter("duration", clock::format_duration);
    environment.add_filter("tone", |status: &str| Value::from(Serde(tone::tone(status))));
    environment.add_filter("dollars", |cost: f64| Value::from_safe_string(format!("${cost:.2}")));
    environment.add_filter("percent", |share: f64| format!("{share:.0}%"));
    environment.add_filter("signed", |share: f64| Value::from_safe_string(format!("{:+}%", share.round() as i64)));
    environment.add_filter("thousands", thousands);
    environment.add_filter("clip", clip);
    environment.add_filter("head", head);
    environment.add_filter("tail", tail);
    Ok(environment)
}

fn fault(cause: minijinja::Error) -> Error {
    Error::new(kind::STATE, format!("cannot write the report: {cause}")).hint("`wf logs` prints what the run reported")
}

fn thousands(number: f64) -> String {
    let digits = (number.round() as u64).to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

/// The first line, cut to `limit` characters.
fn head(text: &str, limit: usize) -> String {
    clip(text.trim().lines().next().unwrap_or_default(), limit)
}

/// The last `limit` characters.
fn tail(text: &str, limit: usize) -> String {
    let start = text.char_indices().nth_back(limit).map(|(at, c)| at + c.len_utf8());
    start.map_or_else(|| text.to_owned(), |start| format!("…{}", &text[start..]))
}
