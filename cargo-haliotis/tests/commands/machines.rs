//! Machines with other compilers, drivers and GPUs than ours. The driver is the emulator's.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::place::{HELLO, Place, Ran, TOOL, ran};

/// It claims to be `$RELEASE`, and refuses options as such a release would. The emulator's nvcc
/// does the work.
const OTHER_NVCC: &str = r#"#!/bin/bash
[[ $1 == --version ]] && echo "Cuda compilation tools, release $RELEASE, V$RELEASE.1" && exit
[[ $RELEASE == 12.[0-3] && $* == *--jump-table-density* ]] && echo "nvcc fatal: Unknown option" >&2 && exit 1
[[ $* == *sm_120* ]] && echo "nvcc fatal: Unsupported gpu architecture" >&2 && exit 1
exec "$EMULATOR/nvcc" "$@"
"#;

fn emulator() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests/emulator")
}

impl Place {
    fn write_program(&self, name: &str, text: &str) {
        self.write(name, text);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Installs an nvcc of this release as `RELEASE/nvcc`.
    fn install_nvcc(&self, release: &str) {
        let script = OTHER_NVCC.replace("$RELEASE", release);
        let script = script.replace("$EMULATOR", emulator().to_str().unwrap());
        self.write_program(&format!("{release}/nvcc"), &script);
        let linker = self.path(&format!("{release}/nvlink"));
        std::os::unix::fs::symlink(emulator().join("nvlink"), linker).unwrap();
    }

    /// A command on the emulated machine. `line` is as for `env`, so it can start with variables.
    pub fn emulated(&self, line: &str) -> Command {
        let line = line.replace("TOOL", &shlex::try_quote(TOOL).unwrap());
        self.command(emulator().join("with"), &format!("env {line}"))
    }

    pub fn emulate(&self, line: &str) -> Ran {
        ran(&mut self.emulated(line))
    }
}

#[test]
fn an_nvcc_without_jump_tables_builds_code_that_runs() {
    let place = Place::with(&[("main.c", HELLO)]);
    place.install_nvcc("12.0");
    let line = "HALIOTIS_NVCC=12.0/nvcc TOOL run -- --device cuda --count 1 --results -";
    let ran = place.emulate(line).exits(0);
    ran.says(r#""stdout":"hello\n","stderr":"","device":"cuda:0""#);
}

#[test]
fn without_a_usable_gpu_toolchain_the_default_build_is_for_the_cpu_and_doctor_agrees() {
    let place = Place::with(&[("main.c", HELLO)]);
    place.install_nvcc("11.5");
    let broken = "#!/bin/sh\n[ $1 = --version ] && echo release 13.0 && exit\n\
                  echo 'error: unsupported GNU version' >&2; exit 1\n";
    place.write_program("broken/nvcc", broken);
    place.write_program("broken/nvlink", broken);
    for (machine, reason, remedy) in [
        ("HALIOTIS_NVCC=11.5/nvcc", "older than 12.0", "pip install"),
        (
            "HALIOTIS_NVCC=broken/nvcc",
            "unsupported GNU",
            "pip install",
        ),
        (
            "EMULATED_DRIVER=12020",
            "supports CUDA 12.2",
            "install nvcc 12",
        ),
        (
            "EMULATED_DRIVER=11040",
            "driver for CUDA 11.4",
            "driver 525",
        ),
        (
            "EMULATED_GPUS=61",
            "compute capability 6.1",
            "--arch portable",
        ),
    ] {
        let built = place.emulate(&format!("{machine} TOOL run -q")).exits(0);
        assert_eq!(
            (&*built.stdout, built.stderr.lines().count()),
            ("hello\n", 1)
        );
        let doctor = place.emulate(&format!("{machine} TOOL doctor")).exits(0);
        for said in [built, doctor] {
            said.says("for the CPU only").says(reason).says(remedy);
        }
    }
    let asked = place.emulate("EMULATED_DRIVER=12020 TOOL build --target cuda");
    asked.exits(1).says("too new for this machine's driver");
}

#[test]
fn the_nvcc_is_chosen_to_suit_the_driver_and_the_gpu() {
    let place = Place::with(&[]);
    let releases = ["11.5", "12.0", "13.1", "12.6"];
    releases
        .iter()
        .for_each(|release| place.install_nvcc(release));
    let folders = releases.map(|release| place.path(release));
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited)));
    let doctor = |machine: &str| {
        let mut command = place.emulated(&format!("-u HALIOTIS_NVCC {machine} TOOL doctor"));
        ran(command
            .env("PATH", path.as_ref().unwrap())
            .env("XDG_CACHE_HOME", place.path("cache")))
    };
    doctor("EMULATED_DRIVER=13000").says("13.1/nvcc), which builds sm_90");
    doctor("EMULATED_DRIVER=12020").says("12.6/nvcc), which builds sm_90");
    doctor("EMULATED_GPUS='61 86'")
        .says("which builds sm_86\n")
        .says("unfit    gpu      cuda:0");

    // Only PTX serves a GPU that nvcc does not know, and no nvcc after the driver's will do for that.
    if !Path::new("/usr/local/cuda").exists() {
        doctor("EMULATED_GPUS=120 EMULATED_DRIVER=12020")
            .says("12.0/nvcc), which builds portable PTX");
    }
    fs::create_dir_all(place.path("cache/haliotis/cuda12")).unwrap();
    fs::rename(place.path("12.6"), place.path("cache/haliotis/cuda12/bin")).unwrap();
    doctor("").says("cuda12/bin/nvcc)");
}

#[test]
fn an_old_gpu_is_passed_over_and_code_for_one_architecture_alone_is_found() {
    let place = Place::with(&[("main.c", HELLO)]);
    let line = "EMULATED_GPUS='61 90' TOOL run --arch sm_90a -- --count 1 --results - --device";
    let ran = place.emulate(&format!("{line} cuda")).exits(0);
    ran.says(r#""device":"cuda:1""#)
        .says("cuda:0 (emulated) has compute capability 6.1");
    place
        .emulate(&format!("{line} cuda:0"))
        .exits(125)
        .says("7.5 or later");
    place
        .tool("build --arch sm_61")
        .exits(1)
        .says("older than sm_75");
}

/// The real nvcc builds this, with a preprocessor whose libraries would fail it if it read them.
#[test]
fn device_code_needs_no_header_of_the_host_and_its_refusal_is_explained() {
    let place = Place::with(&[]);
    for header in ["math.h", "stdlib.h", "features.h", "cmath"] {
        place.write(&format!("libc/{header}"), "#error too new\n");
    }
    let script = format!(
        "#!/bin/sh\nexec g++ -isystem '{}' -w -U__GNUC__ -D__GNUC__=16 \"$@\"\n",
        place.path("libc").display()
    );
    let compiler = tempfile::tempdir().unwrap();
    let compiler = compiler.path().join("g++");
    place.write_program(compiler.to_str().unwrap(), &script);
    // A program that the cache has not seen makes nvcc run.
    let number = std::process::id();
    place.write("main.c", format!("int main(void) {{ return {number}; }}\n"));
    let mut build = place.command(TOOL, "build --arch sm_90 -o hello");
    ran(build.env("NVCC_CCBIN", &compiler)).exits(0);

    let line = "EMULATED_DRIVER=12020 ./hello --device cuda --count 1";
    let refused = place.emulate(line).exits(125);
    refused
        .says("supports CUDA 12.2")
        .says("`--arch sm_90` and an nvcc 12");
}

#[test]
fn a_small_gpu_runs_inputs_that_are_larger_than_its_memory() {
    let program = "#include <stdio.h>\nint main(void) { putchar(getchar()); }\n";
    let place = Place::with(&[("main.c", program), ("list", &"input\n".repeat(300))]);
    place.write("input", vec![b'x'; 1 << 20]);
    place.emulate("TOOL build --engine pool -o first").exits(0);
    let line = "EMULATED_MEMORY=256 EMULATED_SHARED=64 ./first --device cuda --no-handover \
                --scheduler pool --inputs-from list --stats";
    let ran = place.emulate(line).exits(0).says("cuda:0: 300 results");
    assert_eq!(ran.stdout, "x".repeat(300));
}
