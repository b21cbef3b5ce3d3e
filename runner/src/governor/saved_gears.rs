//! Remembers the gears that suited a program on a kind of device, in a small text file.
//!
//! It only saves time, so a file that is missing, damaged or of another format counts as empty, and
//! one that cannot be written is left.

use super::{Choices, Gear};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const HEADER: &str = "haliotis gears 1";
const KINDS: [&str; 2] = ["alike", "unlike"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Remembered {
    pub choices: Choices,
    /// The parts of the window that most jobs turned out to need.
    pub needs: Option<[usize; 4]>,
}

pub(crate) fn file(folder: &Path, fingerprint: &str, device: &str) -> PathBuf {
    let name = format!("{fingerprint}-{device}");
    folder.join(name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-"))
}

pub(crate) fn load(file: &Path) -> Remembered {
    let text = fs::read_to_string(file).unwrap_or_default();
    let value = |key: &str| {
        let lines = text.strip_prefix(HEADER)?.strip_prefix('\n')?.lines();
        let mut pairs = lines.filter_map(|line| line.split_once(' '));
        Some(pairs.find(|(name, _)| *name == key)?.1)
    };
    let needs = || {
        let sizes = value("needs")?
            .split(' ')
            .map(|size| Some(size.parse::<u32>().ok()? as usize));
        sizes.collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    let gear = |kind| {
        let gear: Gear = value(kind)?.parse().ok()?;
        Some(gear).filter(|gear| gear.scheduler != crate::Scheduler::Single)
    };
    Remembered {
        choices: Choices(KINDS.map(gear)),
        needs: needs(),
    }
}

pub(crate) fn save(file: &Path, remembered: Remembered) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut text = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(text, "{HEADER}")?;
    for (kind, gear) in KINDS.into_iter().zip(remembered.choices.0) {
        gear.map_or(Ok(()), |gear| writeln!(text, "{kind} {gear}"))?;
    }
    if let Some([stack, control, heap, log]) = remembered.needs {
        writeln!(text, "needs {stack} {control} {heap} {log}")?;
    }
    text.persist(file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_one_keeps_its_text_and_anything_else_is_empty() {
        let folder = tempfile::tempdir().unwrap();
        let file = file(&folder.path().join("gears"), "f00", "A/B 1");
        let remembered = Remembered {
            choices: Choices(["lockstep,contexts=50%", "pool"].map(|gear| gear.parse().ok())),
            needs: Some([256, 512, 1024, 2048]),
        };
        assert_eq!(load(&file), Remembered::default());
        save(&file, remembered).unwrap();
        let text =
            "haliotis gears 1\nalike lockstep,contexts=50%\nunlike pool\nneeds 256 512 1024 2048\n";
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
        assert_eq!(load(&file), remembered);
        for other in [
            &text.replace("gears 1", "gears 12"),
            "haliotis gears 1\nalike x\nneeds 1",
        ] {
            fs::write(&file, other).unwrap();
            assert_eq!(load(&file), Remembered::default());
        }
    }
}
