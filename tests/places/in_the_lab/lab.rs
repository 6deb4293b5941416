//! The lab: hosts `n1` and `n2`, with ssh, Slurm and Kubernetes, and no route to anything else.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::common::{Output, Project, shared, wait_until};

const PODMAN: &str =
    "podman --root /run/podman-root --runroot /run/podman-run --cgroup-manager cgroupfs --events-backend none";

const SETTINGS: &str = r#"return {
  places = { patience = 5 },
  k8s = { spec = { hostNetwork = true, containers = { { imagePullPolicy = "Never" } } } },
  container = { args = { "--pull=never", "--cgroups=disabled", "--network=host" } },
}"#;

/// Has the lab to itself, since a test may cut a host off.
pub struct Lab {
    _turn: MutexGuard<'static, ()>,
}

impl Lab {
    pub fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    #[track_caller]
    fn ask(&self, args: &[&str]) -> String {
        let output = Command::new(shared().join("places/lab")).args(args).output().unwrap();
        Output::from(output).code(0).stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn sh(&self, host: &str, script: &str) -> String {
        self.ask(&["on", host, "sh", "-c", script])
    }

    pub fn cut(&self, host: &str) {
        self.ask(&["cut", host]);
    }

    pub fn heal(&self) {
        self.ask(&["heal", "n1"]);
        self.ask(&["heal", "n2"]);
    }

    pub fn runs(&self, host: &str, command: &str) -> bool {
        self.sh(host, "ps -eo args").lines().any(|line| line == command)
    }

    /// Waits until one of the hosts runs `command`, and says which.
    pub fn await_host_of(&self, command: &str) -> &'static str {
        let find = || ["n1", "n2"].into_iter().find(|host| self.runs(host, command));
        wait_until(command, || find().is_some());
        find().unwrap()
    }

    /// The work trees on the hosts, the Pods and the jobs.
    pub fn leftovers(&self) -> String {
        let trees = "ls /srv/home/.cache/wf 2>/dev/null | grep -v '^wf-[0-9]*[.]' || true";
        [self.sh("n1", trees), self.sh("n2", trees), self.sh("head", "kubectl get pods -o name; squeue -h")].concat()
    }

    /// A project whose engines are the lab's.
    pub fn project(&self, plan: &str) -> Project {
        let project = Project::with_plan(plan).env("WF_TRUST", "1");
        let example = include_str!("../../../docs/new-place.md").split("```").nth(1).unwrap();
        project.write(".wf/lib/places/slurm.lua", example.strip_prefix("lua").unwrap());
        project.write(".wf/config.lua", SETTINGS).commit();
        let variables = ["HOME", "PATH", "TMPDIR", "WF_LAB", "WF_ENGINES_DIR"];
        let variables =
            variables.map(|name| std::env::var(name).map(|value| format!("'{name}={value}' ")).unwrap_or_default());
        let lab = format!("exec env -i {} '{}' on head", variables.concat(), shared().join("places/lab").display());
        for command in ["ssh", "kubectl", "salloc", "srun", "squeue", "scancel", PODMAN] {
            let program = command.split(' ').next().unwrap();
            project.executable(&format!("../bin/{program}"), &format!(r#"{lab} {command} "$@""#));
        }
        project.allow_tool("uname");
        project
    }

    /// The schedulers are slow to trust a node that was cut off.
    pub fn await_nodes(&self) {
        self.sh("head", "scontrol update nodename=n1,n2 state=resume || true");
        let is_ready = r#"[ "$(sinfo -h --responding -t idle -o %D)" = 2 ] && kubectl wait --timeout 1s --for condition=Ready nodes --all && echo ready"#;
        wait_until("both nodes", || self.sh("head", &format!("{is_ready} || true")).ends_with("ready"));
    }

    pub fn load_image(&self) {
        self.sh("head", &format!(r#"{PODMAN} load -q -i "$WF_LAB/image.tar""#));
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.heal();
    }
}
