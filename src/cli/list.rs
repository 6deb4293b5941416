//! `wf list`.

use serde_json::{Value, json};

use super::authoring::silent_context;
use super::exit::Exit;
use super::output::{print_json, print_table};
use super::runtime::block_on;
use crate::error::{Result, kind};
use crate::runner::Workflow;

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let context = silent_context()?;
    let scripts = &context.host(None)?.scripts;
    let rows = block_on(async {
        Workflow::inspect::<Value>(&context.host_of(scripts.clone()), &[], "claim_settings", ()).await?;
        let mut rows = Vec::new();
        for (name, source) in scripts.within("workflows") {
            let source = if source.path.is_some() { source.name.clone() } else { "bundled".to_owned() };
            let description = match Workflow::load_alone(context.host_of(scripts.clone()), &name, &[]).await {
                Ok(workflow) => workflow.declaration.description,
                Err(error) if [kind::SETTINGS, kind::CANCELLED].contains(&&*error.kind) => return Err(error),
                Err(_) => format!("(does not load: run `wf check {name}`)"),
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
