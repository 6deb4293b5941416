//! The setting `script_folders`. A settings file may `require` what is in them, so it is read before the file runs.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::Script;
use crate::error::{Error, Result, kind};

const SETTING: &str = "script_folders";

/// The folders that a settings file lists, as it writes them.
pub fn listed(config: &Script) -> Vec<String> {
    if !config.text.contains(SETTING) {
        return Vec::new();
    }
    let tokens = format!(r#"--\[\[(?s:.*?)\]\]|--.*|"[^"\n]*"|'[^'\n]*'|\b{SETTING}\s*=\s*\{{|\}}"#);
    let tokens = Regex::new(&tokens).expect("the pattern is valid");
    let tokens = tokens.find_iter(&config.text).map(|token| token.as_str());
    let in_list = tokens.skip_while(|token| !token.starts_with(SETTING)).take_while(|token| *token != "}");
    in_list.filter(|token| token.starts_with(['"', '\''])).map(|text| text[1..text.len() - 1].to_owned()).collect()
}

/// Where those folders are. A relative path starts from `base`.
pub fn resolve(config: &Script, base: &Path) -> Result<Vec<PathBuf>> {
    let resolve = |written: String| {
        let in_home = written.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| base.join(&written));
        let folder = path.canonicalize().ok();
        folder.filter(|folder| folder.join("workflows").is_dir() || folder.join("lib").is_dir()).ok_or_else(|| {
            let message = format!("{}: `{SETTING}` lists {written}, which has no workflows/ or lib/", config.name);
            Error::new(kind::SETTINGS, message).hint(format!("fetch it to {}, or correct the path", path.display()))
        })
    };
    listed(config).into_iter().map(resolve).collect()
}
