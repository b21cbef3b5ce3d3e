//! What a build leaves behind, and how it behaves away from the tool.

use std::fs;

use haliotis_bundle::{Bundle, Target};

use crate::place::{HELLO, Place, TOOL, ran};

#[test]
fn a_runner_needs_no_environment_and_carries_its_notices() {
    let place = Place::with(&[("main.c", HELLO)]);
    place
        .tool("build --target cpu -o out/hello")
        .exits(0)
        .says("built out/hello");
    fs::remove_file(place.path("main.c")).unwrap();
    let runner = place.path("out/hello");
    assert_eq!(
        ran(place.command(&runner, "--count 2").env_clear())
            .exits(0)
            .stdout,
        "hello\nhello\n"
    );
    ran(&mut place.command(&runner, "--licenses"))
        .exits(0)
        .says("Rich Felker")
        .says("LLVM");
}

#[test]
fn a_stripped_runner_says_that_it_lost_its_program() {
    let place = Place::with(&[("main.c", HELLO)]);
    place.tool("build --target cpu -o hello").exits(0);
    ran(&mut place.command("strip", "-R .note.sui hello")).exits(0);
    ran(&mut place.command(place.path("hello"), ""))
        .exits(125)
        .says("stripped");
}

#[test]
fn emit_writes_each_stage_and_exec_runs_the_bundle() {
    let echo = "#include <stdio.h>\nmain(c, v) char **v; { puts(v[1]); return 7; }";
    let place = Place::with(&[("echo.c", echo)]);
    place
        .tool("build --target cpu -o r --emit annotated,module,source,bundle")
        .exits(0);
    assert!(
        fs::read_to_string(place.path("r.annotated/echo.i"))
            .unwrap()
            .contains("puts(v[1])")
    );
    assert!(
        fs::read(place.path("r.wasm"))
            .unwrap()
            .starts_with(b"\0asm")
    );
    assert!(fs::read_dir(place.path("r.source")).unwrap().count() > 0);
    assert_eq!(fs::read_to_string(place.path("echo.c")).unwrap(), echo);
    assert_eq!(
        place.tool("exec r.bundle -- -std=x").exits(7).stdout,
        "-std=x\n"
    );
    assert_eq!(
        place
            .tool("run --target cpu --name r -- -- -O")
            .exits(7)
            .never_says("r.source")
            .stdout,
        "-O\n"
    );
    place.tool("exec echo.c").exits(125).says("bundle");
}

#[test]
fn cuda_code_compiles_and_its_runner_works_on_any_machine() {
    let place = Place::with(&[("main.c", HELLO)]);
    place
        .tool("build --arch hopper")
        .exits(1)
        .says("such as sm_90");
    place
        .tool("build --arch sm_90 -o hello")
        .exits(0)
        .says("cuda (sm_90)");
    place
        .tool("build --arch portable -o hello")
        .exits(0)
        .says("portable PTX");
    assert_eq!(
        ran(&mut place.command(place.path("hello"), ""))
            .exits(0)
            .stdout,
        "hello\n"
    );
}

#[test]
fn retarget_gives_the_bundle_that_build_would_and_needs_no_clang() {
    let place = Place::with(&[("main.c", HELLO)]);
    let read = |name| Bundle::from_bytes(&fs::read(place.path(name)).unwrap()).unwrap();
    place
        .tool("build --name hello --emit bundle -o early --arch sm_90 --train main.c")
        .exits(0);
    place
        .tool("build --name hello --emit bundle -o late --target cpu --train main.c")
        .exits(0);
    let mut foreign = read("late.bundle");
    foreign.origin.fingerprint.push('0');
    place.write("foreign.bundle", foreign.to_bytes());

    let mut command = place.command(
        TOOL,
        "retarget --arch sm_90 foreign.bundle late.bundle main.c",
    );
    let retargeted = ran(command.env("HALIOTIS_CLANG", "absent")).exits(1);
    retargeted
        .says("foreign.bundle: another version")
        .says("HALIOTIS_CLANG")
        .says("main.c: this is not")
        .says("2 of 3");
    assert!(read("foreign.bundle") == foreign);
    assert_eq!(
        read("late.bundle").code[1].target,
        Target::Cubin("sm_90".into())
    );
    assert!(read("late.bundle") == read("early.bundle"));
    place.tool("retarget --arch sm_90 late.bundle").exits(0);
    assert!(read("late.bundle") == read("early.bundle"));
}

#[test]
fn retarget_drops_a_profile_that_no_longer_fits_and_keeps_the_program_and_its_targets() {
    let place = Place::with(&[("main.c", HELLO)]);
    let read = || Bundle::from_bytes(&fs::read(place.path("hello.bundle")).unwrap()).unwrap();
    let build = "build main.c --name hello --emit bundle -o hello --target cpu,opencl";
    place.tool(build).exits(0);
    let run = "exec hello.bundle --device cpu --count 2 --results r --resume";
    place.tool(run).exits(0);
    let (built, mut stale) = (read(), read());
    stale.origin.profile = vec![1];
    stale.code[1].bytes.clear();
    place.write("hello.bundle", stale.to_bytes());

    let retargeted = place.tool("retarget --arch sm_90 hello.bundle").exits(0);
    retargeted.says("its profile no longer fits");
    assert!(read().origin == built.origin && read().code.starts_with(&built.code));
    place.tool(run).exits(0).says("resuming after 2 jobs");
}

/// Appends a section, in postcard's encoding, as a newer version could.
fn add_section(bundle: &mut Vec<u8>, section: &[u8]) {
    bundle[16] += 1;
    bundle.extend(section);
    let checksum = crc32fast::hash(&bundle[16..]);
    bundle[12..16].copy_from_slice(&checksum.to_le_bytes());
}

#[test]
fn what_a_newer_version_added_is_passed_over_and_survives_retarget() {
    let place = Place::with(&[("main.c", HELLO)]);
    let read = || fs::read(place.path("hello.bundle")).unwrap();
    let build = "build main.c --name hello --emit bundle -o hello --target cpu";
    place.tool(build).exits(0);
    let sections = b"\x05extra\x00\x01x\x04code\x01\x04cuda\x05sm_90\x06future\x07\x01x";
    let mut bundle = read();
    add_section(&mut bundle, &sections[..9]);
    add_section(&mut bundle, &sections[9..]);
    place.write("hello.bundle", &bundle);
    place.tool("exec hello.bundle").exits(0).says("hello");
    place.tool("retarget --arch sm_90 hello.bundle").exits(0);
    assert!(read().len() > bundle.len() && read().ends_with(sections));

    // Unknown code cannot be made again, and would disagree with the new code.
    let mut foreign = Bundle::from_bytes(&bundle).unwrap();
    foreign.origin.fingerprint.push('0');
    place.write("hello.bundle", foreign.to_bytes());
    let refused = place.tool("retarget --arch sm_90 hello.bundle").exits(1);
    refused.says("interface 7 of the engine `future`; upgrade");
}

#[test]
fn the_intermediate_representation_can_be_emitted() {
    let place = Place::with(&[("main.c", HELLO)]);
    for command in ["build", "check"] {
        let line = format!("{command} main.c --target cpu --emit ir -o {command}");
        place.tool(&line).exits(0);
        let text = fs::read_to_string(place.path(&format!("{command}.ir"))).unwrap();
        assert!(text.contains("main"), "{text}");
    }
}
