//! A real terminal of 80x24 with a shell in it, on a tmux server of the test's own.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::common::{Output, Project, wait_until};

pub struct Terminal<'a> {
    project: &'a Project,
    socket: String,
}

impl<'a> Terminal<'a> {
    /// Runs `command`. Afterwards the shell prints `exit=CODE`, and `sane` if the terminal's modes are as before.
    pub fn run(project: &'a Project, command: &str) -> Self {
        for tool in ["tmux", "stty"].into_iter().filter(|tool| !project.exists(&format!("../bin/{tool}"))) {
            project.allow_tool(tool);
        }
        let terminal = Self { project, socket: format!("../tmux-{}", fastrand::u32(..)) };
        let script = format!(
            r#"trap : INT; modes=$(stty -g); {command}; echo "exit=$?"; [ "$modes" = "$(stty -g)" ] && echo sane; read"#
        );
        terminal.tmux(&["-u", "-f", "/dev/null", "new-session", "-d", "-x80", "-y24", "bash", "-c", &script]);
        terminal
    }

    #[track_caller]
    pub fn tmux(&self, args: &[&str]) -> String {
        let output = self.project.command("tmux").args(["-u", "-S", &self.socket]).args(args).output().unwrap();
        Output::from(output).code(0).stdout
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J"])
    }

    /// Keys by their tmux names, such as `q`, `Enter` and `C-c`; any other word is typed.
    pub fn press(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }

    #[track_caller]
    pub fn shows(&self, expected: &str) -> &Self {
        let began = Instant::now();
        while !self.screen().contains(expected) {
            assert!(began.elapsed() < Duration::from_secs(60), "expected {expected:?} in:\n{}", self.screen());
            std::thread::sleep(Duration::from_millis(30));
        }
        self
    }

    /// The value of a tmux format variable.
    pub fn state(&self, name: &str) -> String {
        self.tmux(&["display-message", "-p", &format!("#{{{name}}}")]).trim().to_owned()
    }

    /// Waits for the command to end with `code`, and checks that it left the terminal as it found it.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        self.shows("exit=");
        assert!(self.screen().contains(&format!("exit={code}\n")), "{}", self.screen());
        assert_eq!([self.state("alternate_on"), self.state("cursor_flag")], ["0", "1"]);
        self.shows("\nsane")
    }

    /// The process that the shell is waiting for.
    pub fn pid(&self) -> String {
        self.project.sh(&format!("ps -A -o pid=,ppid= | awk '$2 == {} {{ print $1 }}'", self.state("pane_pid")))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.pid().parse().unwrap()).unwrap(), signal).unwrap();
    }

    #[track_caller]
    pub fn hears_bell(&self) {
        wait_until("the bell", || self.state("window_bell_flag") == "1");
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.project.command("tmux").args(["-S", &self.socket, "kill-server"]).output();
    }
}
