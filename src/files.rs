//! Confined paths and writes that survive a crash.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, IoContext, Result, kind};

/// The largest file that is read into memory.
pub const READ_LIMIT: u64 = 32 << 20;

/// The places that a script may touch.
pub struct Roots {
    base: PathBuf,
    allowed: Vec<PathBuf>,
}

impl Roots {
    /// `base` is allowed, and relative paths start from it.
    pub fn new(base: &Path) -> Self {
        Self { base: base.to_owned(), allowed: vec![base.to_owned()] }
    }

    pub fn allow(&mut self, path: &Path) {
        self.allowed.extend(resolve(&self.base.join(path)));
    }

    /// The real location of `path`, if that is allowed.
    pub fn confine(&self, path: &Path) -> Result<PathBuf> {
        let real = resolve(&self.base.join(path)).during("resolve", path)?;
        if self.allowed.iter().any(|root| real.starts_with(root)) {
            return Ok(real);
        }
        Err(Error::new(kind::SANDBOX, format!("{} is outside the project", path.display()))
            .hint("a script may touch the project, its run directory and paths given as `type = \"path\"` arguments"))
    }
}

/// Like `canonicalize`, but the end of the (absolute) path need not exist, and a dangling link is followed.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    fn follow(mut real: PathBuf, path: &Path, links_left: &mut u32) -> io::Result<PathBuf> {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                _ => real.push(component),
            }
            if let Ok(target) = fs::read_link(&real) {
                *links_left = links_left.checked_sub(1).ok_or(rustix::io::Errno::LOOP)?;
                real.pop();
                real = follow(real, &target, links_left)?;
            }
        }
        Ok(real)
    }
    follow(PathBuf::new(), path, &mut 40)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).during("read", path)?;
    // Opening a named pipe would block for ever.
    if !metadata.is_file() {
        return Err(Error::new(kind::FILE, format!("{} is not a regular file", path.display())).hint("name a file"));
    }
    if metadata.len() > READ_LIMIT {
        let message = format!("{} is larger than the limit of {} MiB", path.display(), READ_LIMIT >> 20);
        return Err(Error::new(kind::LIMIT, message).hint("check that this is the right file, or split it"));
    }
    fs::read(path).during("read", path)
}

/// Replaces the file at once: after a crash it is wholly old or wholly new. Its mode and any link to it stay.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let real = resolve(&std::path::absolute(path)?)?;
        let directory = real.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(directory)?;
        let mut temporary = tempfile::Builder::new()
            .prefix(".wf-tmp-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(directory)?;
        if let Ok(old) = fs::metadata(&real) {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.as_file_mut().write_all(bytes)?;
        temporary.as_file().sync_all()?;
        temporary.persist(&real)?;
        File::open(directory)?.sync_all()
    };
    replace().during("write", path)
}

/// Removes a file, a link or a whole directory. One that is absent already is no error.
pub fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(cause),
    }
    .during("remove", path)
}

/// Creates a directory, and any missing parents, that only the owner can enter.
pub fn create_private_dir(path: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path).during("create", path)
}

/// Opens a file of lines for appending, ending a last line that a crash left open.
pub fn open_lines(path: &Path) -> Result<File> {
    let open = || -> io::Result<File> {
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
        let mut last = [b'\n'];
        if let Some(offset) = file.metadata()?.len().checked_sub(1) {
            file.read_at(&mut last, offset)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        Ok(file)
    };
    open().during("write", path)
}

pub fn json_line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("stored types have string keys");
    line.push(b'\n');
    line
}

/// Reads a JSON file that `wf` keeps for itself; the default if there is none yet.
pub fn read_state<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if !path.exists() {
        return Ok(T::default());
    }
    serde_json::from_slice(&read(path)?).map_err(|cause| {
        Error::new(kind::STATE, format!("{} is damaged: {cause}", path.display())).hint("mend the file or delete it")
    })
}

/// SHA-256 of a file of any size.
pub fn hash(path: &Path) -> io::Result<String> {
    use sha2::Digest;
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, sha2::Sha256::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(crate::text::hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}
