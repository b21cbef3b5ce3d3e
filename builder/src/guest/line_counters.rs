//! Adds a counter for the lines of each straight run of code to a unit's unoptimised LLVM IR.
//!
//! A run also ends at a call, so that no line counts which `exit` or `longjmp` has skipped. gcov's own
//! counters are worked out from each other, and clang's are wrong after those. The unit's table goes into
//! a custom section of the module. The linker joins those, and the counters, in the same order.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use haliotis_bundle::coverage::{Counter, LINES_SECTION, UnitLines};
use regex::Regex;

const COUNTERS: &str = "@__hal_line_counters";

static NODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^!(\d+) = (?:distinct )?(.*)$"));
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(\w+): (?:!?(\d+)|"([^"]*)")"#));
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"!dbg !(\d+)"));
static MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^# (\d+) "((?:[^"\\]|\\.)*)""#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

/// The fields of each node of debug information, by its number.
struct Nodes<'a>(HashMap<&'a str, HashMap<&'a str, &'a str>>);

/// What is known of the preprocessed source.
struct Source<'a> {
    /// The text of each line, by file and number.
    lines: HashMap<(&'a str, u32), &'a str>,
    directory: &'a Path,
    /// The files below this are the C library's.
    cache: &'a Path,
}

/// `text` is the preprocessed source of the IR, and its relative paths start from `directory`.
pub(super) fn add(ir: &str, text: &str, directory: &Path, cache: &Path) -> String {
    let (nodes, source) = (Nodes::of(ir), Source::new(text, directory, cache));
    let (mut out, mut table) = (String::new(), UnitLines::default());
    let (mut is_counted, mut is_run_open, mut entered) = (false, false, None);
    for line in ir.lines() {
        let place = PLACE
            .captures(line)
            .and_then(|found| nodes.place(&found[1]));
        if line.starts_with("define ") {
            let name = PLACE
                .captures(line)
                .and_then(|found| nodes.field(&found[1], "name"));
            entered = name.filter(|name| !name.starts_with("__hal_")).zip(place);
            is_counted = entered.is_some();
        }
        let instruction = line
            .strip_prefix("  ")
            .filter(|it| is_counted && !it.starts_with([' ', ']']));
        let instruction = instruction.map(|it| {
            it.split_once(" = ")
                .filter(|_| it.starts_with('%'))
                .map_or(it, |it| it.1)
        });
        is_run_open &= instruction.is_some();
        if let Some(instruction) = instruction.filter(|it| !it.starts_with("phi ")) {
            let own = place.filter(|&place| source.counts(place, instruction));
            let (function, start) = entered.take().unzip();
            let lines = start.into_iter().chain(own);
            let lines: Vec<_> = lines
                .filter_map(|(file, line, _)| Some((source.number(file, &mut table)?, line)))
                .collect();
            if !is_run_open && !lines.is_empty() {
                increment(&mut out, table.counters.len());
                table.counters.push(Counter {
                    function: function.map(|name| (name.to_owned(), lines[0])),
                    lines: BTreeSet::new(),
                });
                is_run_open = true;
            }
            if let Some(counter) = table.counters.last_mut() {
                counter.lines.extend(lines);
            }
            is_run_open &= !is_call(instruction) || instruction.contains("@llvm.");
        }
        out.extend([line, "\n"]);
    }
    let next_node = nodes
        .0
        .keys()
        .flat_map(|number| number.parse::<usize>())
        .max()
        .unwrap_or(0)
        + 1;
    declare(out, &table, next_node)
}

fn is_call(instruction: &str) -> bool {
    instruction.split(' ').take(2).any(|word| word == "call")
}

fn increment(out: &mut String, index: usize) {
    let counter = format!("ptr getelementptr (i32, ptr {COUNTERS}, i64 {index})");
    let _ = write!(
        out,
        "  %hal.old{index} = load i32, {counter}\n  %hal.new{index} = add i32 %hal.old{index}, 1\n  \
         store i32 %hal.new{index}, {counter}\n"
    );
}

/// The counters are kept, and keep their places, even if the linker drops all their functions.
fn declare(mut ir: String, table: &UnitLines, node: usize) -> String {
    if table.counters.is_empty() {
        return ir;
    }
    let json = serde_json::to_vec(table).expect("the table has a form in JSON");
    let escaped: String = json.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let _ = write!(
        ir,
        "{COUNTERS} = internal global [{} x i32] zeroinitializer, section \"hal_lines\", align 4, no_sanitize_address\n\
         !wasm.custom_sections = !{{!{node}}}\n!{node} = !{{!\"{LINES_SECTION}\", !\"{escaped}\"}}\n",
        table.counters.len()
    );
    let used = pattern(r"(?m)^@llvm\.used = appending global \[(\d+) x ptr\] \[");
    let (range, count) = match used.captures(&ir) {
        Some(found) => (found.get_match().range(), found[1].parse().unwrap_or(0)),
        None => {
            return ir
                + &format!(
                    "@llvm.used = appending global [1 x ptr] [ptr {COUNTERS}], section \"llvm.metadata\"\n"
                );
        }
    };
    ir.replace_range(
        range,
        &format!(
            "@llvm.used = appending global [{} x ptr] [ptr {COUNTERS}, ",
            count + 1
        ),
    );
    ir
}

impl<'a> Nodes<'a> {
    fn of(ir: &'a str) -> Self {
        let fields = |text: &'a str| {
            let field = |found: regex::Captures<'a>| {
                Some((
                    found.get(1)?.as_str(),
                    found.get(2).or(found.get(3))?.as_str(),
                ))
            };
            FIELD.captures_iter(text).filter_map(field).collect()
        };
        let nodes = NODE.captures_iter(ir).map(|found| found.extract().1);
        Self(nodes.map(|[number, text]| (number, fields(text))).collect())
    }

    fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        self.0.get(node)?.get(name).copied()
    }

    /// The file, line and column of a location or of a function.
    fn place(&self, node: &str) -> Option<(&'a str, u32, usize)> {
        let file = self
            .field(node, "file")
            .or_else(|| self.field(self.field(node, "scope")?, "file"))?;
        let line = self
            .field(node, "line")?
            .parse()
            .ok()
            .filter(|&line| line > 0)?;
        let column = self
            .field(node, "column")
            .and_then(|it| it.parse().ok())
            .unwrap_or(1);
        Some((
            self.field(file, "filename")?.trim_start_matches("./"),
            line,
            column,
        ))
    }
}

impl<'a> Source<'a> {
    fn new(text: &'a str, directory: &'a Path, cache: &'a Path) -> Self {
        let (mut lines, mut file, mut number) = (HashMap::new(), "", 0);
        for line in text.lines() {
            if let Some((_, [next, name])) = MARKER.captures(line).map(|found| found.extract()) {
                (file, number) = (name.trim_start_matches("./"), next.parse().unwrap_or(0));
                continue;
            }
            if !line.trim().is_empty() {
                lines.insert((file, number), line);
            }
            number += 1;
        }
        Self {
            lines,
            directory,
            cache,
        }
    }

    /// Whether an instruction shows that its line has run. Clang also gives lines to the jumps that it
    /// adds, and to the ends of scopes, which gcov does not list.
    fn counts(&self, (file, line, column): (&str, u32, usize), instruction: &str) -> bool {
        let text = self
            .lines
            .get(&(file, line))
            .and_then(|text| text.get(column.saturating_sub(1)..));
        let starts_with = |words: &[&str]| {
            text.is_some_and(|text| words.iter().any(|word| text.starts_with(word)))
        };
        if instruction.starts_with("br label ") {
            return starts_with(&["break", "continue", "goto", "return"]);
        }
        let is_added =
            instruction.starts_with("unreachable") || instruction.contains("@llvm.lifetime.");
        instruction.starts_with("ret void") || !is_added && !starts_with(&["}"])
    }

    /// The index of one of the program's own files in the table.
    fn number(&self, file: &str, table: &mut UnitLines) -> Option<usize> {
        let path: PathBuf = self.directory.join(unescaped(file)).components().collect();
        let is_own = !path.starts_with(self.cache) && !file.starts_with('<');
        let path = path.to_string_lossy();
        let known = table.files.iter().position(|known| *known == path);
        is_own.then(|| {
            known.unwrap_or_else(|| {
                table.files.push(path.into_owned());
                table.files.len() - 1
            })
        })
    }
}

/// LLVM writes a backslash twice, and other unusual bytes as one with two hexadecimal digits.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        let code = after
            .get(..2)
            .and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(before.bytes().chain([code.unwrap_or(b'\\')]));
        rest = after
            .get(if code.is_some() { 2 } else { 1 }..)
            .unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
