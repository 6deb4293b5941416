//! What `wf` keeps between runs, outside the work tree where no agent tidies.

mod checkpoint;
mod error_log;
mod history;
mod journal;
mod lock;
mod mailbox;
mod message;
mod project;
mod record;
mod run_dir;
mod runs;
mod trees;

pub use checkpoint::export_checkpoint;
pub use error_log::{ErrorLog, Failure};
pub use history::History;
pub use journal::Journal;
pub use lock::Lock;
pub use mailbox::{Mailbox, Request};
pub use message::Message;
pub use project::Project;
pub use record::{Entry, Finish, Question, Session, Start, Status};
pub use run_dir::{RunDir, Summary};
pub use trees::TreeDir;
