//! Lists the functions and variables that the C sources define, and who provides each.
//!
//! Both musl and our own C start a definition in the first column, so no parser is needed.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::tree::Tree;

/// `lower` expands these in the caller, so no source defines them.
const EXPANDED: [&str; 4] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"];

/// The library's variables, apart from those that are aliases.
const VARIABLES: [&str; 23] = [
    "__environ",
    "__progname",
    "__progname_full",
    "argp_err_exit_status",
    "argp_program_bug_address",
    "argp_program_version",
    "argp_program_version_hook",
    "errno",
    "error_message_count",
    "error_one_per_line",
    "error_print_progname",
    "getdate_err",
    "obstack_alloc_failed_handler",
    "obstack_exit_failure",
    "optarg",
    "opterr",
    "optind",
    "optopt",
    "stderr",
    "stdin",
    "stdout",
    "in6addr_any",
    "in6addr_loopback",
];

/// Returns a Rust expression: the names in order, each with its `Provider`.
pub fn table(tree: &Tree) -> String {
    let listed = EXPANDED.into_iter().chain(VARIABLES);
    let mut providers: BTreeMap<_, _> = listed.map(|name| (name.to_owned(), "Haliotis")).collect();
    for (path, content) in tree.files().filter(|(path, _)| path.ends_with(".c")) {
        let ours = path.starts_with("haliotis/");
        if !ours && !path.starts_with("src/") {
            continue;
        }
        for line in without_comments(content).lines() {
            let provider = match (line.starts_with("UNSUPPORTED("), ours) {
                (true, _) => "Unsupported",
                (false, true) => "Haliotis",
                (false, false) => "Musl",
            };
            let is_name = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit());
            if let Some(name) = defined_name(line).filter(is_name) {
                providers.entry(name.to_owned()).or_insert(provider);
                if line.starts_with("CLASS(") {
                    providers.insert(format!("{name}_l"), provider);
                }
            }
        }
    }
    let mut text = String::from("&[\n");
    for (name, provider) in providers {
        let _ = writeln!(text, "({name:?}, Provider::{provider}),");
    }
    text + "]"
}

/// The source without its block comments.
fn without_comments(source: &str) -> String {
    let code = |part: &str| part.split("/*").next().unwrap_or_default().to_owned();
    source.split("*/").map(code).collect()
}

/// The function or alias that this line of C starts to define, if any.
fn defined_name(line: &str) -> Option<&str> {
    let words = |text| {
        str::split(text, |c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
    };
    let first = words(line).next().filter(|word| line.starts_with(word))?;
    let is_macro = !first.contains(char::is_lowercase) && line[first.len()..].starts_with('(');
    match first {
        "static" | "extern" | "typedef" | "hidden" | "_Static_assert" => None,
        "weak_alias" => words(line).nth(2),
        // Our macros that define a function take its name first.
        _ if is_macro => words(line).nth(1),
        _ if line.trim_end().ends_with(';') || line.contains(" = ") => None,
        _ => {
            // The name ends at the parameters. A parenthesis that opens a declarator, as in
            // `void (*signal(` or `double (cimag)(`, is passed over.
            let mut parentheses = line.match_indices('(').map(|(at, _)| &line[..at]);
            let head = parentheses.find(|head| !head.ends_with([' ', '*']));
            words(head.or(line.split_once(" (").map(|(head, _)| head))?).next_back()
        }
    }
}
