//! Keeps the machine from going to sleep in the middle of a run.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Each holds for as long as the command after it runs.
const INHIBITORS: [&[&str]; 2] =
    [&["systemd-inhibit", "--what=idle:sleep", "--who=wf", "--why=A workflow is running"], &["caffeinate", "-i"]];

/// The machine may sleep again once this is dropped, or `wf` dies: either closes the pipe that `cat` is reading.
pub struct Awake(Child);

impl Awake {
    /// `None` on a machine that has no way to ask.
    pub fn hold() -> Option<Self> {
        INHIBITORS.iter().find_map(|words| {
            let mut command = Command::new(words[0]);
            command.args(&words[1..]).arg("cat").current_dir("/").process_group(0);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            command.spawn().ok().map(Self)
        })
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        // One that is stuck before it has started `cat` would not notice the pipe.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
