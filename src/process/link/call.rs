//! What the far end is asked to run, with the things of this machine that the command needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::Orders;

#[derive(Deserialize, Serialize)]
pub struct Call {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, Option<String>>,
    pub merge_stderr: bool,
    pub patience: Duration,
    pub ledger: Option<PathBuf>,
    pub postscript: Option<Vec<String>>,
    /// The command names these by their paths at the near end, until [`Self::settle_in`].
    directory: Option<Directory>,
    tools: Option<Tools>,
}

#[derive(Deserialize, Serialize)]
struct Directory {
    path: PathBuf,
    files: BTreeMap<PathBuf, String>,
}

#[derive(Deserialize, Serialize)]
struct Tools {
    socket: PathBuf,
    /// The `wf` that an agent starts to reach it.
    program: PathBuf,
}

impl Call {
    pub(super) fn new(orders: &Orders, argv: Vec<String>) -> io::Result<Self> {
        let route = &orders.route;
        let program = env::current_exe()?;
        Ok(Self {
            argv,
            cwd: route.cwd.clone(),
            env: orders.env.clone(),
            merge_stderr: orders.merge_stderr,
            patience: route.patience(),
            ledger: route.ledger.clone(),
            postscript: route.postscript.as_ref().map(|postscript| postscript.argv.clone()),
            directory: route.directory.as_deref().map(Directory::read).transpose()?,
            tools: route.socket.clone().map(|socket| Tools { socket, program }),
        })
    }

    pub fn needs_room(&self) -> bool {
        self.directory.is_some() || self.tools.is_some()
    }

    /// Writes the files into `room`, and has the command and the files name the far end's paths.
    /// Returns where to listen for the tool server's clients.
    pub fn settle_in(&mut self, room: &Path) -> io::Result<Option<PathBuf>> {
        let (folder, socket) = (room.join("files"), room.join("socket"));
        let mut moves = Vec::new();
        if let Some(directory) = &self.directory {
            moves.push((directory.path.clone(), folder.clone()));
        }
        if let Some(tools) = &self.tools {
            moves.extend([(tools.socket.clone(), socket.clone()), (tools.program.clone(), env::current_exe()?)]);
        }
        let rename = |text: &mut String| {
            for (from, to) in &moves {
                *text = text.replace(&*from.to_string_lossy(), &to.to_string_lossy());
            }
        };
        self.argv.iter_mut().chain(self.env.values_mut().flatten()).for_each(rename);
        fs::create_dir(&folder)?;
        for (name, text) in self.directory.iter_mut().flat_map(|directory| &mut directory.files) {
            rename(text);
            let path = folder.join(name);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, text)?;
        }
        Ok(self.tools.is_some().then_some(socket))
    }
}

impl Directory {
    fn read(path: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(path) {
            let entry = entry?;
            if let (true, Ok(name)) = (entry.file_type().is_file(), entry.path().strip_prefix(path)) {
                files.insert(name.to_owned(), fs::read_to_string(entry.path())?);
            }
        }
        Ok(Self { path: path.to_owned(), files })
    }
}
