//! JSON Schema, for what a model answers and what it passes to a tool.

use serde_json::Value;

use crate::error::{Error, Result, kind};

const MOST_PROBLEMS: usize = 10;
const LONGEST_PROBLEM: usize = 300;

/// What is wrong with `text` as JSON that must fit `schema`. Only a schema that is itself wrong is an error.
pub fn problems(text: &str, schema: &Value) -> Result<Vec<String>> {
    let validator = jsonschema::validator_for(schema).map_err(|cause| {
        Error::new(kind::API, format!("the schema is not valid: {}", describe(&cause)))
            .hint("see json-schema.org; an empty list is written wf.json.array()")
    })?;
    Ok(match serde_json::from_str(text) {
        Ok(value) => validator.iter_errors(&value).take(MOST_PROBLEMS).map(|cause| describe(&cause)).collect(),
        Err(cause) => vec![format!("it is not JSON: {cause}")],
    })
}

fn describe(cause: &jsonschema::ValidationError<'_>) -> String {
    let mut problem = cause.to_string();
    // The value is quoted whole, and the reason follows it.
    if problem.len() > LONGEST_PROBLEM {
        problem = cause.masked().to_string();
    }
    match cause.instance_path().as_str() {
        "" => problem,
        place => format!("at {place}: {problem}"),
    }
}
