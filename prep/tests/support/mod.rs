//! Runs prep as a build does: with clang's preprocessor and the headers of the guest's libc.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use haliotis_libc::{Provider, Sysroot};
use haliotis_prep::{
    LANGUAGE_FLAGS, LIBC_DECLARATIONS_SOURCE, Libc, Prepared, Program, Service, Unit,
};
use tempfile::TempDir;

/// A folder of C files.
pub struct Sources {
    folder: PathBuf,
    units: Vec<Unit>,
    _scratch: Option<TempDir>,
}

impl Sources {
    pub fn in_folder(folder: &Path) -> Self {
        let entries = fs::read_dir(folder)
            .unwrap()
            .map(|entry| PathBuf::from(entry.unwrap().file_name()));
        let mut names: Vec<PathBuf> = entries
            .filter(|name| name.extension().is_some_and(|end| end == "c"))
            .collect();
        names.sort();
        let preprocess = |path: PathBuf| Unit {
            text: TOOLS.preprocess(folder, &path),
            path,
            flags: Vec::new(),
            origin: haliotis_prep::Origin::Found,
        };
        Self {
            folder: folder.into(),
            units: names.into_iter().map(preprocess).collect(),
            _scratch: None,
        }
    }

    /// Writes the files to a folder of their own. They become units in the order of their names.
    pub fn written(files: &[(&str, impl AsRef<[u8]>)]) -> Self {
        let scratch = TempDir::new().unwrap();
        for (name, text) in files {
            fs::write(scratch.path().join(name), text).unwrap();
        }
        let sources = Self::in_folder(scratch.path());
        Self {
            _scratch: Some(scratch),
            ..sources
        }
    }

    /// Takes these files as named by the user, and the rest as found in a folder.
    pub fn naming(mut self, names: &[&str]) -> Self {
        for unit in &mut self.units {
            if names.iter().any(|name| unit.path == Path::new(name)) {
                unit.origin = haliotis_prep::Origin::Named;
            }
        }
        self
    }

    pub fn prepare(&self, main: Option<usize>) -> Prepared {
        let driver = Unit {
            path: "driver.c".into(),
            text: b"int LLVMFuzzerTestOneInput(char *, long);\nint main(void) { return LLVMFuzzerTestOneInput(0, 0); }\n".into(),
            flags: Vec::new(),
            origin: haliotis_prep::Origin::Found,
        };
        let program = Program {
            units: &self.units,
            main,
            harness_driver: Some(&driver),
            libc: &LIBC,
            libclang: &TOOLS.libclang,
            clang_flags: &TOOLS.flags,
            read_source: &|name| fs::read(self.folder.join(name)).ok(),
            on_scanned: &|_| {},
        };
        haliotis_prep::prepare(&program).unwrap()
    }
}

/// Compiles an annotated source, and returns clang's messages with the assembly.
pub fn compile(text: &[u8], flags: &[&str]) -> (String, String) {
    let scratch = TempDir::new().unwrap();
    fs::write(scratch.path().join("unit.i"), text).unwrap();
    let mut command = TOOLS.clang();
    let output = command
        .current_dir(&scratch)
        .args(flags)
        .args(["-S", "unit.i", "-o", "-"])
        .output()
        .unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    assert!(output.status.success(), "{}", text(&output.stderr));
    (text(&output.stderr), text(&output.stdout))
}

/// The `#define` lines that every source of a program starts with.
pub fn predefined_macros() -> String {
    let output = TOOLS
        .clang()
        .args(["-dM", "-E", "-x", "c", "/dev/null"])
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

struct Tools {
    clang: PathBuf,
    libclang: PathBuf,
    flags: Vec<String>,
}

static TOOLS: LazyLock<Tools> = LazyLock::new(|| {
    let chosen = std::env::var("HALIOTIS_CLANG").ok();
    let names = chosen
        .into_iter()
        .chain(["clang-19".into(), "clang".into()]);
    let versioned = (14..30).rev().map(|version| format!("clang-{version}"));
    let with_library = |name: String| {
        let clang = fs::canonicalize(which::which(name).ok()?).ok()?;
        let libraries = fs::read_dir(clang.ancestors().nth(2)?.join("lib")).ok()?;
        let libclang = libraries.flatten().map(|entry| entry.path()).find(|path| {
            let name = path.file_name().unwrap().to_string_lossy();
            name.starts_with("libclang") && name.contains(".so") && !name.contains("cpp")
        })?;
        Some((clang, libclang))
    };
    let (clang, libclang) = names
        .chain(versioned)
        .find_map(with_library)
        .expect("run `make setup`");

    let sysroot = Sysroot::at(Path::new(env!("CARGO_TARGET_TMPDIR")).join("prep-sysroot"));
    sysroot.unpack().unwrap();
    let flags = sysroot
        .guest_flags()
        .into_iter()
        .map(|flag| flag.into_string().unwrap());
    let flags = flags
        .chain(LANGUAGE_FLAGS.iter().map(|&flag| flag.into()))
        .collect();
    Tools {
        clang,
        libclang,
        flags,
    }
});

static LIBC: LazyLock<Libc> = LazyLock::new(|| {
    let service = |provider| Service {
        provider: "the C library".into(),
        works: provider != Provider::Unsupported,
        difference: None,
    };
    let symbols = haliotis_libc::symbols().map(|(name, provider)| (name.into(), service(provider)));
    let mut headers = Sources::written(&[("headers.c", LIBC_DECLARATIONS_SOURCE)]);
    Libc {
        symbols: symbols.collect(),
        declarations: headers.units.remove(0).text,
    }
});

impl Tools {
    fn clang(&self) -> Command {
        let mut command = Command::new(&self.clang);
        command.args(&self.flags);
        command
    }

    fn preprocess(&self, folder: &Path, name: &Path) -> Vec<u8> {
        let include = repository().join("include");
        let mut command = self.clang();
        command
            .current_dir(folder)
            .arg("-isystem")
            .arg(include)
            .args(["-include", "haliotis.h", "-E"]);
        let output = command.arg(name).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }
}
