//! How a run ended, as `--json` reports it.

use serde_json::{Value, json};

use crate::error::Error;
use crate::store::{Finish, Status};

pub struct Outcome {
    /// `None` when no run was recorded.
    pub run_id: Option<String>,
    pub finish: Finish,
    pub result: Value,
    /// It was turned down before any work.
    pub refused: bool,
}

impl Outcome {
    /// For an error that came before any run.
    pub fn refusal(error: Error) -> Self {
        let refused = error.kind != crate::error::kind::CANCELLED;
        Self { run_id: None, finish: Finish::new(Some(error)), result: Value::Null, refused }
    }

    pub fn document(&self) -> Value {
        // To its caller an interrupted run is one more run that can be resumed.
        let status = if self.finish.status == Status::Interrupted { Status::Paused } else { self.finish.status };
        let mut document =
            json!({ "run_id": self.run_id, "status": status, "reason": self.finish.reason, "result": self.result });
        if let Some(error) = &self.finish.error {
            document["error"] = json!(error);
        }
        document
    }
}
