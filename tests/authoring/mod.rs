//! Tuning and writing workflows: the commands, the type definitions and the pages that teach them.

mod annotations;
mod check;
mod completions;
mod config;
mod definitions;
mod doctor;
mod links;
mod overrides;
mod pages;
mod reference;
mod scaffold;
mod v1;

/// A file of this repository.
fn source(path: impl AsRef<std::path::Path>) -> String {
    let path = repository().join(path);
    std::fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

/// The Lua files below a directory of this repository, in order.
fn lua_files(directory: &str) -> Vec<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(repository().join(directory)).sort_by_file_name().into_iter();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|e| e == "lua"))
        .collect()
}

fn repository() -> &'static std::path::Path {
    env!("CARGO_MANIFEST_DIR").as_ref()
}
