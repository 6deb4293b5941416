//! Confined paths and writes that survive a crash.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::error::{Error, IoContext, Result, kind};

/// The largest file that is read into memory.
const READ_LIMIT: u64 = 32 << 20;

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
        self.confine_from(&self.base, path)
    }

    /// Likewise, for a path that starts from `base`.
    pub fn confine_from(&self, base: &Path, path: &Path) -> Result<PathBuf> {
        let real = resolve(&base.join(path)).during("resolve", path)?;
        if self.allowed.iter().any(|root| real.starts_with(root)) {
            return Ok(real);
        }
        Err(Error::new(kind::SANDBOX, format!("{} is outside the project", path.display()))
            .hint("a script may touch the project, its git directory, the run directory and paths given as `type = \"path\"` arguments"))
    }
}

/// `path` from `root` if it is inside, and otherwise as it is.
pub fn relative(root: &Path, path: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    if relative.is_empty() { ".".to_owned() } else { relative.into_owned() }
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

/// Refuses all but a regular file: opening a named pipe would block for ever.
fn regular_file(path: &Path) -> Result<fs::Metadata> {
    let metadata = fs::metadata(path).during("read", path)?;
    if !metadata.is_file() {
        return Err(Error::new(kind::FILE, format!("{} is not a regular file", path.display())).hint("name a file"));
    }
    Ok(metadata)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if regular_file(path)?.len() > READ_LIMIT {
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
        let mut temporary = temporary_in(directory)?;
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

/// Replaces `to` at once with a copy that has the mode and modification time of `from`. It does not wait for the disk.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    regular_file(from)?;
    let mut source = File::open(from).during("read", from)?;
    let mut replace = || -> io::Result<()> {
        // Asked of the open file, since its path may name a newer one by now.
        let metadata = source.metadata()?;
        let mut temporary = temporary_in(to.parent().ok_or(io::ErrorKind::IsADirectory)?)?;
        let file = temporary.as_file_mut();
        file.set_permissions(metadata.permissions())?;
        // Between two files this shares their blocks, where the file system can.
        io::copy(&mut source, file)?;
        file.set_modified(metadata.modified()?)?;
        temporary.persist(to)?;
        Ok(())
    };
    replace().during("write", to)
}

fn temporary_in(directory: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(directory)?;
    tempfile::Builder::new().prefix(".wf-tmp-").permissions(Permissions::from_mode(0o666)).tempfile_in(directory)
}

/// Removes a file, a link or a whole directory. One that is absent already is no error.
pub fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => remove_tree(path),
        Ok(_) => fs::remove_file(path),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(cause),
    }
    .during("remove", path)
}

fn remove_tree(top: &Path) -> io::Result<()> {
    match fs::remove_dir_all(top) {
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
            unlock_directories(top)?;
            fs::remove_dir_all(top)
        }
        outcome => outcome,
    }
}

/// Lets the owner empty every directory of a tree, such as Go's read-only module cache. It follows no link.
fn unlock_directories(top: &Path) -> io::Result<()> {
    const OWNER: u32 = 0o700;
    let mut pending = vec![top.to_owned()];
    while let Some(directory) = pending.pop() {
        let mode = fs::symlink_metadata(&directory)?.permissions().mode();
        if mode & OWNER != OWNER {
            fs::set_permissions(&directory, Permissions::from_mode(mode | OWNER))?;
        }
        for entry in fs::read_dir(&directory)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending.push(entry.path());
            }
        }
    }
    Ok(())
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
