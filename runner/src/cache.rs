//! Where Haliotis keeps what it can make again. Builds and runners share the folder.

use std::env;
use std::path::{self, PathBuf};

/// The subfolder whose entries a build removes once they have long been unused. Its name holds the
/// version of its layout.
pub const ENTRIES: &str = "build-v1";

/// `$HALIOTIS_CACHE`, or else [`default_folder`].
pub fn folder() -> Option<PathBuf> {
    match variable("HALIOTIS_CACHE") {
        Some(folder) => path::absolute(folder).ok(),
        None => default_folder(),
    }
}

/// `haliotis` in the user's cache folder, unless the user has no home folder.
pub fn default_folder() -> Option<PathBuf> {
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    Some(path::absolute(caches?).ok()?.join("haliotis"))
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}
