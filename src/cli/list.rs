//! `wf list`.

use std::rc::Rc;

use serde_json::json;

use super::display::{self, Options};
use super::{Exit, block_on, print_json, print_table};
use crate::error::Result;
use crate::runner::Workflow;
use crate::store::Project;

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let host = display::context(Project::current()?, &Options { json: args.json, ..Options::default() })?.host(None)?;
    let rows = block_on(async {
        let mut rows = Vec::new();
        for name in host.scripts.names("workflows") {
            let source = host.scripts.workflow(&name)?;
            let source = if source.path.is_some() { source.name.clone() } else { "bundled".to_owned() };
            let description = match Workflow::load(Rc::clone(&host), &name, &[]).await {
                Ok(workflow) => workflow.declaration.description,
                Err(error) if error.kind == crate::error::kind::SETTINGS => return Err(error),
                Err(error) => format!("(does not load: {error})"),
            };
            rows.push([name, source, description]);
        }
        Ok(rows)
    })?;
    if args.json {
        let document = |[name, source, description]: &[String; 3]| json!({ "name": name, "source": source, "description": description });
        print_json(&rows.iter().map(document).collect());
    } else {
        print_table(&rows);
    }
    Ok(Exit::Done)
}
