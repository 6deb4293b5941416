//! Finding scripts. They are all read once, at the start, so nothing that happens during a run changes them.

mod approval;
pub mod folders;
pub mod v1;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub use approval::Approval;

use crate::error::{Error, IoContext, Result, kind};
use crate::store::Project;
use crate::{files, text};

/// A Lua file that is part of the binary.
pub struct Embedded {
    /// Its path within its directory.
    pub name: &'static str,
    pub text: &'static str,
    pub bytecode: &'static [u8],
}

/// The files of `scripts/`.
pub static BUNDLED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// In directories below `lib`, counting the file itself.
const DEEPEST_MODULE: usize = 4;

/// Where a bundled workflow is kept when one of the user's has its name.
const HIDDEN: &str = "hidden";

#[derive(Clone)]
pub struct Script {
    /// As messages show it.
    pub name: String,
    /// `None` for a script that is embedded in the binary.
    pub path: Option<PathBuf>,
    pub text: Cow<'static, str>,
    /// Only for one that is embedded.
    pub bytecode: Option<&'static [u8]>,
    /// It is embedded, or is an exact copy of the embedded one that it stands in for.
    pub unedited: bool,
}

impl Script {
    fn declares(&self, section: &str) -> bool {
        let mut calls = self.text.split("wf.settings(").skip(1);
        calls.any(|call| call.trim_start().split(['"', '\'']).take(2).eq(["", section]))
    }
}

/// What a name that is given to `require` stands for.
pub enum Library<'a> {
    File(&'a Script),
    /// The library of another name, as the same instance.
    Alias(&'a str),
    /// The field of this name in what another library returns.
    FieldOf(&'a str),
}

#[derive(Clone)]
pub struct Scripts {
    /// By paths such as `lib/context.lua` and `workflows/build.lua`; the nearest of each name.
    nearest: BTreeMap<String, Script>,
    /// The script that was named by its path.
    given: Option<(String, Script)>,
    /// Settings files, weakest first.
    pub configs: Vec<Script>,
    pub copies: v1::Copies,
    /// The files and directories that were searched.
    places: Vec<PathBuf>,
    /// The hash of everything read from them.
    hashes: BTreeMap<PathBuf, String>,
}

impl Scripts {
    /// The scripts of the binary alone.
    pub fn bundled() -> Self {
        let embedded = |&Embedded { name, text, bytecode }| {
            let script = Script {
                name: format!("<wf>/{name}"),
                path: None,
                text: text.into(),
                bytecode: Some(bytecode),
                unedited: true,
            };
            (name.to_owned(), script)
        };
        Self {
            nearest: BUNDLED.iter().map(embedded).collect(),
            given: None,
            configs: Vec::new(),
            copies: v1::Copies::default(),
            places: Vec::new(),
            hashes: BTreeMap::new(),
        }
    }

    /// Reads the scripts that `project` can use. `workflow`, a name or a path from the project, may add its `../lib`.
    pub fn read(project: &Project, workflow: Option<&str>) -> Result<Self> {
        let mut scripts = Self::bundled();
        if let Some(directory) = Project::user_directory() {
            scripts.add_layer(project, &directory, &directory)?;
        }
        scripts.add_layer(project, &project.root.join(".wf"), &project.root)?;
        if let Some(reference) = workflow.filter(|reference| is_path(reference)) {
            scripts.add_given(project, reference)?;
        }
        v1::adopt_copies(&mut scripts);
        Ok(scripts)
    }

    /// Adds the settings in `directory`, the folders that those list from `base`, and then its own scripts.
    fn add_layer(&mut self, project: &Project, directory: &Path, base: &Path) -> Result<()> {
        self.add(project, directory, "config.lua")?;
        let config = self.nearest.remove("config.lua");
        let listed = config.as_ref().map(|config| folders::resolve(config, base)).transpose()?;
        self.configs.extend(config);
        for folder in listed.unwrap_or_default().iter().map(PathBuf::as_path).chain([directory]) {
            self.add(project, folder, "lib")?;
            self.add(project, folder, "workflows")?;
        }
        Ok(())
    }

    fn add_given(&mut self, project: &Project, reference: &str) -> Result<()> {
        let path = project.root.join(reference);
        if !path.is_file() {
            return Err(Error::new(kind::USAGE, format!("there is no script at {reference}"))
                .hint("check the path; `wf list` shows the workflows that can be run by name"));
        }
        // A script in /tmp has no claim on the system's /lib.
        if let Some(base) = path.ancestors().nth(2).filter(|base| base.parent().is_some()) {
            self.add(project, base, "lib")?;
            if path.parent().is_some_and(|parent| parent.ends_with("workflows")) {
                self.add(project, base, "workflows")?;
            }
        }
        self.given = Some((reference.to_owned(), self.load(project, &path)?));
        self.places.push(path);
        Ok(())
    }

    fn add(&mut self, project: &Project, base: &Path, place: &str) -> Result<()> {
        let place = base.join(place);
        if place.is_symlink() && !place.exists() {
            return Err(Error::new(kind::SCRIPT, format!("{} is a link to nothing", project.relative(&place)))
                .hint("mend the link or remove it"));
        }
        for path in lua_files(&place) {
            let key = path.strip_prefix(base).unwrap_or(&path).to_string_lossy().into_owned();
            let script = self.load(project, &path)?;
            // `a/init.lua` and `a.lua` are one library, so the nearer hides the other.
            let twin = key.strip_suffix("/init.lua").map(|stem| format!("{stem}.lua"));
            twin.filter(|twin| !base.join(twin).exists()).and_then(|twin| self.nearest.remove(&twin));
            let hidden = self.nearest.insert(key.clone(), script);
            if let Some(bundled) = hidden.filter(|hidden| hidden.path.is_none() && key.starts_with("workflows/")) {
                self.nearest.insert(format!("{HIDDEN}/{key}"), bundled);
            }
        }
        self.places.push(place);
        Ok(())
    }

    fn load(&mut self, project: &Project, path: &Path) -> Result<Script> {
        let name = project.relative(path);
        let bytes = files::read(path)?;
        self.hashes.insert(path.to_owned(), text::hash(&bytes));
        let text = String::from_utf8(bytes)
            .map_err(|_| Error::new(kind::SCRIPT, format!("{name} is not UTF-8 text")).hint("save it as UTF-8"))?;
        let original = BUNDLED.iter().find(|embedded| embedded.text == text && path.ends_with(embedded.name));
        let text = original.map_or_else(|| text.trim_start_matches('\u{feff}').to_owned().into(), |it| it.text.into());
        Ok(Script { name, path: Some(path.to_owned()), text, bytecode: None, unedited: original.is_some() })
    }

    /// The library that `require(name)` means.
    pub fn library(&self, name: &str) -> Result<Library<'_>> {
        if let Some((_, script)) = self.library_file(name).filter(|_| !self.copies.redirected.contains(name)) {
            return Ok(Library::File(script));
        }
        v1::library(name).unwrap_or_else(|| {
            let names = self.names("lib");
            let guess = text::did_you_mean(name, names.iter().map(String::as_str));
            let guess = guess.map(|guess| guess + " Otherwise ").unwrap_or_default();
            let file = format!(".wf/lib/{}.lua", name.replace('.', "/"));
            Err(Error::new(kind::SCRIPT, format!("there is no library `{name}`"))
                .hint(format!("{guess}put it in {file}, or in ../lib beside a script that is run by path")))
        })
    }

    /// The nearest file of that library's name, and its key.
    fn library_file(&self, name: &str) -> Option<(&String, &Script)> {
        let stem = format!("lib/{}", name.replace('.', "/"));
        [".lua", "/init.lua"].iter().find_map(|ending| self.nearest.get_key_value(&format!("{stem}{ending}")))
    }

    /// The nearest script at a path such as `lib/context.lua`.
    pub fn at(&self, key: &str) -> Option<&Script> {
        self.nearest.get(key)
    }

    pub fn workflow(&self, reference: &str) -> Result<&Script> {
        let given = self.given.as_ref().filter(|(given, _)| given == reference).map(|(_, script)| script);
        let by_name = || self.nearest.get(&format!("workflows/{reference}.lua"));
        // A command of `wf` may keep its work in a script that is no workflow of the user's.
        let internal = || self.nearest.get(reference.strip_prefix("<wf>/")?);
        given.or_else(by_name).or_else(internal).ok_or_else(|| {
            let names = self.names("workflows");
            let hint = match text::nearest(reference, names.iter().map(String::as_str)) {
                Some(guess) => format!("did you mean `wf {guess}`?"),
                None => "`wf --help` lists the commands and `wf list` the workflows".to_owned(),
            };
            Error::new(kind::USAGE, format!("there is no command or workflow `{reference}`")).hint(hint)
        })
    }

    /// A reference to the bundled workflow `name`, if one of the user's has taken its place.
    pub fn hidden_workflow(&self, name: &str) -> Option<String> {
        let key = format!("{HIDDEN}/workflows/{name}.lua");
        self.nearest.contains_key(&key).then(|| format!("<wf>/{key}"))
    }

    /// The dotted names of the scripts in `lib` or `workflows`, without tests, type definitions and what serves wf 0.1.
    pub fn names(&self, directory: &str) -> Vec<String> {
        self.within(directory).map(|(name, _)| name).collect()
    }

    pub fn within<'a>(&'a self, directory: &'a str) -> impl Iterator<Item = (String, &'a Script)> {
        self.nearest.iter().filter_map(move |(key, script)| {
            let stem = key.strip_prefix(directory)?.strip_prefix('/')?.strip_suffix(".lua")?;
            let unnamed = stem.ends_with("_test") || stem.starts_with("types/") || key.starts_with(v1::DIRECTORY);
            let nested_workflow = directory == "workflows" && stem.contains('/');
            let name = stem.strip_suffix("/init").unwrap_or(stem).replace('/', ".");
            (!unnamed && !nested_workflow).then_some((name, script))
        })
    }

    /// The names of the scripts in `directory` that appear to declare a section of settings.
    pub fn declaring(&self, directory: &str, section: &str) -> Vec<String> {
        self.within(directory).filter(|(_, script)| script.declares(section)).map(|(name, _)| name).collect()
    }

    pub fn user_declares(&self, section: &str) -> bool {
        self.all().any(|script| !script.unedited && script.declares(section))
    }

    /// Whether a script of the user's has `word` as a string.
    pub fn quotes(&self, word: &str) -> bool {
        let quoted = [format!("\"{word}\""), format!("'{word}'")];
        self.all().any(|script| !script.unedited && quoted.iter().any(|quoted| script.text.contains(quoted)))
    }

    /// The tests that stand among the scripts.
    pub fn tests(&self) -> impl Iterator<Item = &Script> {
        self.nearest.values().filter(|script| script.name.ends_with("_test.lua"))
    }

    /// The script that messages call `name`.
    pub fn named(&self, name: &str) -> Option<&Script> {
        self.all().find(|script| script.name == name)
    }

    fn all(&self) -> impl Iterator<Item = &Script> {
        let given = self.given.iter().map(|(_, script)| script);
        given.chain(&self.configs).chain(self.nearest.values())
    }

    /// The hash of every script that came from disk, by its path from the project.
    pub fn manifest(&self, project: &Project) -> BTreeMap<String, String> {
        self.hashes.iter().map(|(path, hash)| (project.relative(path), hash.clone())).collect()
    }
}

/// The one name of a library, which may also be written with slashes or with its `init`.
pub fn library_name(written: &str) -> String {
    let dotted = written.replace('/', ".");
    dotted.strip_suffix(".init").unwrap_or(&dotted).to_owned()
}

pub fn is_path(reference: &str) -> bool {
    reference.contains('/') || reference.ends_with(".lua")
}

/// Turns a path typed in the working directory into one from the project. A name stays as it is.
pub fn reference(project: &Project, typed: &str) -> Result<String> {
    if !is_path(typed) {
        return Ok(typed.to_owned());
    }
    let path = std::path::absolute(typed).and_then(|path| files::resolve(&path)).during("resolve", Path::new(typed))?;
    let relative = project.relative(&path);
    Ok(if is_path(&relative) { relative } else { format!("./{relative}") })
}

/// What to type to run the workflow.
pub fn command(reference: &str) -> String {
    if is_path(reference) { format!("wf run {reference}") } else { format!("wf {}", workflow_name(reference)) }
}

/// The command's name: a script's file name without `.lua`.
pub fn workflow_name(reference: &str) -> &str {
    let file = reference.rsplit('/').next().unwrap_or(reference);
    file.strip_suffix(".lua").unwrap_or(file)
}

fn lua_files(place: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    // Editors and macOS leave hidden files beside the real ones, such as `._build.lua`.
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(place).max_depth(DEEPEST_MODULE).follow_links(true);
    let entries = walk.into_iter().filter_entry(is_shown).flatten();
    let is_script = |entry: &walkdir::DirEntry| {
        entry.file_type().is_file() && (entry.depth() == 0 || entry.path().extension().is_some_and(|e| e == "lua"))
    };
    entries.filter(is_script).map(walkdir::DirEntry::into_path)
}
