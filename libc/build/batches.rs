//! Joins many of musl's tiny sources into a few, because starting clang takes longer than
//! compiling one of them. The linker still drops each function that a program does not use.

use crate::tree::Tree;

/// The folders whose code can be linked without drawing in start-up work, exit work or files.
const FOLDERS: [&str; 6] = ["complex", "ctype", "math", "multibyte", "search", "string"];

/// Small enough that the batches spread over the cores.
const BATCH_SIZE: usize = 48;

const FEATURE_MACROS: [&str; 2] = ["#define _GNU_SOURCE\n", "#define _BSD_SOURCE\n"];

pub fn join_plain_sources(tree: &mut Tree) {
    for folder in FOLDERS {
        let prefix = format!("src/{folder}/");
        let plain: Vec<String> = tree
            .files()
            .filter(|(path, _)| path.starts_with(&prefix) && path.ends_with(".c"))
            .filter(|(_, content)| is_plain(content))
            .map(|(path, _)| path.to_owned())
            .collect();
        for (index, paths) in plain.chunks(BATCH_SIZE).enumerate() {
            let sources: String = paths.iter().filter_map(|path| tree.remove(path)).collect();
            let batch = FEATURE_MACROS[0].to_owned() + &without_feature_macros(&sources);
            tree.insert(&format!("{prefix}batch{index}.c"), batch);
        }
    }
}

/// Whether a source has no private names, macros or unguarded headers that could clash.
fn is_plain(source: &str) -> bool {
    let source = without_feature_macros(source);
    let clashes = ["static", "#define", "typedef", "\"internal.h\""];
    !clashes.iter().any(|text| source.contains(text))
}

fn without_feature_macros(source: &str) -> String {
    FEATURE_MACROS
        .iter()
        .fold(source.to_owned(), |text, line| text.replace(line, ""))
}
