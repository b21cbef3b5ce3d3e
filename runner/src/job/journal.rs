//! Replays a job's journal of changes to files, which `libc/guest/files/journal.c` writes.
//!
//! The journal comes from the guest, so nothing in it is trusted: replay stops at the first record
//! that is torn or makes no sense, and keeps what came before.

use std::collections::{BTreeMap, HashMap, HashSet};

/// The numbers of the two folders that exist from the start.
const ROOT: u64 = 1;
const WORKING_FOLDER: u64 = 2;

const NEW_FILE: u64 = 1;
const LINK: u64 = 2;
const WRITE: u64 = 3;
const SHRINK: u64 = 4;

/// The final content of each regular file that the job created or changed, by name.
///
/// A name is relative to the folder that the job started in, or starts with a slash. It has no
/// empty, `.` or `..` part. `original` gives the content of an input file. The contents cannot
/// exceed the journal and those inputs, except through further names for one file: these copies,
/// and the names themselves, get `size_limit` bytes, and what does not fit is left out.
pub(crate) fn written_files(
    journal: &[u8],
    original: &dyn Fn(&[u8]) -> Option<Vec<u8>>,
    size_limit: u64,
) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let mut tree = Tree::default();
    let mut rest = journal;
    while Record::read(&mut rest)
        .and_then(|record| tree.apply(&record, original))
        .is_some()
    {}
    tree.into_named_files(size_limit)
}

struct Record<'a> {
    kind: u64,
    node: u64,
    value: u64,
    bytes: &'a [u8],
}

#[derive(Default)]
struct Tree<'a> {
    files: HashMap<u64, File<'a>>,
    folders: HashMap<u64, BTreeMap<&'a [u8], u64>>,
    loaded_inputs: HashSet<&'a [u8]>,
}

struct File<'a> {
    content: Vec<u8>,
    /// The input that the file still equals, if it has only been renamed or linked.
    untouched_input: Option<&'a [u8]>,
}

impl<'a> Record<'a> {
    fn read(rest: &mut &'a [u8]) -> Option<Self> {
        let (kind, node, value) = (number(rest)?, number(rest)?, number(rest)?);
        let size = usize::try_from(number(rest)?).ok()?;
        let bytes = rest.split_off(..size)?;
        Some(Self {
            kind,
            node,
            value,
            bytes,
        })
    }
}

/// Reads an unsigned LEB128 number.
fn number(rest: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        value |= u64::from(byte & 127) << shift;
        if byte < 128 {
            return Some(value);
        }
    }
    None
}

impl<'a> Tree<'a> {
    fn apply(
        &mut self,
        record: &Record<'a>,
        original: &dyn Fn(&[u8]) -> Option<Vec<u8>>,
    ) -> Option<()> {
        let &Record {
            kind,
            node,
            value,
            bytes,
        } = record;
        match kind {
            NEW_FILE => {
                let untouched_input = (!bytes.is_empty()).then_some(bytes);
                let content = match untouched_input {
                    // An input has one node, so no journal can make us hold it twice.
                    Some(name) => self.loaded_inputs.insert(name).then(|| original(name))??,
                    None => Vec::new(),
                };
                self.files.insert(
                    node,
                    File {
                        content,
                        untouched_input,
                    },
                );
            }
            LINK if is_plain_name(bytes) => {
                let entries = self.folders.entry(node).or_default();
                match value {
                    0 => entries.remove(bytes),
                    _ => entries.insert(bytes, value),
                };
            }
            WRITE | SHRINK => {
                let file = self.files.get_mut(&node)?;
                let offset = usize::try_from(value).ok()?;
                let tail = file.content.get_mut(offset..)?;
                if kind == WRITE {
                    let (inside, beyond) = bytes.split_at(bytes.len().min(tail.len()));
                    tail[..inside.len()].copy_from_slice(inside);
                    file.content.extend_from_slice(beyond);
                } else {
                    file.content.truncate(offset);
                }
                file.untouched_input = None;
            }
            _ => return None,
        }
        Some(())
    }

    /// Walks down from the two first folders. Each folder is taken out as it is entered, so a cycle
    /// ends.
    fn into_named_files(mut self, mut budget: u64) -> BTreeMap<Vec<u8>, Vec<u8>> {
        let mut afford = |size: usize| budget.checked_sub(size as u64).map(|left| budget = left);
        let mut named: BTreeMap<Vec<u8>, Vec<u8>> = BTreeMap::new();
        let mut first_names: HashMap<u64, Vec<u8>> = HashMap::new();
        let mut pending = vec![(ROOT, b"/".to_vec()), (WORKING_FOLDER, Vec::new())];
        while let Some((folder, prefix)) = pending.pop() {
            for (name, node) in self.folders.remove(&folder).unwrap_or_default() {
                if afford(prefix.len() + name.len()).is_none() {
                    continue;
                }
                let path = [&prefix, name].concat();
                let Some(file) = self.files.get_mut(&node) else {
                    pending.push((node, [&path, &b"/"[..]].concat()));
                    continue;
                };
                if file.untouched_input == Some(&path) {
                    continue;
                }
                let content = match first_names.get(&node) {
                    Some(first) => afford(named[first].len()).map(|()| named[first].clone()),
                    None => Some(std::mem::take(&mut file.content)),
                };
                if let Some(content) = content {
                    first_names.entry(node).or_insert_with(|| path.clone());
                    named.insert(path, content);
                }
            }
        }
        named
    }
}

fn is_plain_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/') && !name.contains(&0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    type Written<'a> = (u64, u64, u64, &'a str);

    const INPUT: &str = "original";

    /// Every number here is below 128, and so takes one byte.
    fn journal(records: &[Written]) -> Vec<u8> {
        let encode = |&(kind, node, value, text): &Written| {
            [
                &[kind as u8, node as u8, value as u8, text.len() as u8],
                text.as_bytes(),
            ]
            .concat()
        };
        records.iter().flat_map(encode).collect()
    }

    fn replay(journal: &[u8], size_limit: u64) -> Vec<String> {
        let original = |name: &[u8]| (name == b"in").then(|| INPUT.into());
        let files = written_files(journal, &original, size_limit);
        let show = |(name, content): (Vec<u8>, Vec<u8>)| {
            format!("{}={}", name.escape_ascii(), content.escape_ascii())
        };
        files.into_iter().map(show).collect()
    }

    #[test]
    fn replays_writes_over_an_input() {
        let records = [
            (NEW_FILE, 5, 0, "in"),
            (LINK, WORKING_FOLDER, 5, "in"),
            (WRITE, 5, 6, "ALITY"),
            (WRITE, 5, 0, "O"),
            (SHRINK, 5, 10, ""),
        ];
        assert_eq!(replay(&journal(&records), 100), ["in=OriginALIT"]);
    }

    #[test]
    fn follows_renamed_folders_and_removed_names() {
        let records = [
            (NEW_FILE, 5, 0, ""),
            (LINK, 6, 5, "a"),
            (LINK, WORKING_FOLDER, 6, "old"),
            (WRITE, 5, 0, "x"),
            (LINK, ROOT, 6, "new"),
            (LINK, WORKING_FOLDER, 0, "old"),
        ];
        assert_eq!(replay(&journal(&records), 100), ["/new/a=x"]);
    }

    #[test]
    fn reports_only_the_new_name_of_a_linked_input_and_limits_copies() {
        let link = |name| (LINK, WORKING_FOLDER, 5, name);
        let records = journal(&[(NEW_FILE, 5, 0, "in"), link("in"), link("a"), link("b")]);
        assert_eq!(replay(&records, 100), ["a=original", "b=original"]);
        assert_eq!(replay(&records, 5), ["a=original"]);
    }

    #[test]
    fn keeps_what_came_before_a_torn_or_senseless_record() {
        let start = [
            (NEW_FILE, 5, 0, ""),
            (LINK, WORKING_FOLDER, 5, "a"),
            (WRITE, 5, 0, "kept"),
        ];
        let torn = journal(&[(WRITE, 5, 4, "lost")])[..6].to_vec();
        let past_the_end = journal(&[(WRITE, 5, 100, "x")]);
        let escaping = journal(&[(LINK, WORKING_FOLDER, 5, "../b")]);
        for end in [torn, past_the_end, escaping, vec![255; 20]] {
            assert_eq!(replay(&[journal(&start), end].concat(), 100), ["a=kept"]);
        }
    }

    proptest! {
        #[test]
        fn any_journal_gives_plain_names_and_bounded_contents(
            records in prop::collection::vec(
                (1..5u64, 1..6u64, 0..6u64, prop::sample::select(&["", "a", "b", "in"][..])),
                0..40,
            ),
            noise in prop::collection::vec(any::<u8>(), 0..20),
        ) {
            // Files that exist make it likely that the records after them are accepted.
            let start = journal(&[(NEW_FILE, 4, 0, "in"), (NEW_FILE, 5, 0, "")]);
            let bytes = [start, journal(&records), noise].concat();
            let files = written_files(&bytes, &|_| Some(INPUT.into()), 50);
            let total: usize = files.iter().map(|(name, content)| name.len() + content.len()).sum();
            prop_assert!(total <= bytes.len() + 3 * INPUT.len() + 50);
            for name in files.keys() {
                let relative = name.strip_prefix(b"/").unwrap_or(name);
                prop_assert!(relative.split(|&byte| byte == b'/').all(is_plain_name));
            }
        }
    }
}
