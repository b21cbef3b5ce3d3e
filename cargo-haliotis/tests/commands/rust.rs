//! Rust guests as projects. What they compute is tested by the batch `rust` of the device tests.

use crate::place::{Place, ran};

const LEAKS: &str = r#"
use haliotis_guest as _;

fn main() {
    let kept = std::hint::black_box(String::from("still here"));
    drop(std::hint::black_box(vec![b'x'; 100]));
    println!("{:p}", kept.as_ptr());
    assert!(!cfg!(feature = "fragile"), "broken");
}
"#;

const SYSTEM: &str = r#"
use haliotis_guest as _;
use std::alloc::{GlobalAlloc, Layout, System};

fn main() {
    let (sender, receiver) = std::sync::mpsc::channel();
    for size in [1, 70_000, 300_000, 20, 300_000] {
        let layout = Layout::from_size_align(size, 64).unwrap();
        unsafe {
            let block = std::hint::black_box(System.alloc_zeroed(layout));
            sender.send((*block.add(size - 1), block.addr() % 64)).unwrap();
            block.write_bytes(1, size);
            System.dealloc(std::hint::black_box(block), layout);
        }
    }
    drop(sender);
    std::hint::black_box(std::thread::current().id());
    println!("{:?}", Vec::from_iter(receiver));
}
"#;

#[test]
fn a_new_project_runs_and_agrees_with_its_native_build() {
    let place = Place::with(&[]);
    place
        .tool("new --rust 3d")
        .exits(1)
        .says("choose another name");
    place.tool("new --rust walk").exits(0);
    let output = place.output_of("walk -- --lines walk/numbers.txt");
    assert!(output.starts_with("27 takes 111 steps\n"), "{output}");
    place.write("inputs", "1\n27\n0\nx\n");
    let verified = place.tool("verify walk --target cpu -- --lines inputs");
    verified.exits(0).says("4 of 4 jobs agree");
}

#[test]
fn what_std_takes_from_the_system_allocator_comes_from_the_jobs_heap() {
    let place = Place::with(&[]);
    place.tool("new --rust system").exits(0);
    place.write("system/src/main.rs", SYSTEM);
    let output = place.output_of("system -- --count 1");
    assert_eq!(output, format!("{:?}\n", [(0, 0); 5]));
}

#[test]
fn a_program_is_chosen_and_its_heap_is_shown_after_a_panic() {
    let place = Place::with(&[]);
    place.tool("new --rust two").exits(0);
    let manifest = std::fs::read_to_string(place.path("two/Cargo.toml")).unwrap();
    place.write("two/Cargo.toml", manifest + "[features]\nfragile = []\n");
    place.write("two/src/bin/leaks.rs", LEAKS);
    place.write("two/src/bin/plain.rs", "fn main() {}");
    place.write("two/src/bin/wrong.rs", "fn main() { absent() }");
    for (line, phrase) in [
        (
            "",
            "programs are leaks, plain, two, wrong; choose one with --bin",
        ),
        ("--bin plain", "add `use haliotis_guest as _;`"),
        ("--bin wrong", "cannot find function `absent`"),
        ("--bin two -DX", "are for C"),
    ] {
        place
            .tool(&format!("build two {line}"))
            .exits(1)
            .says(phrase);
    }
    let line = "build two --target cpu --bin leaks --features fragile -o runner";
    place.tool(line).exits(0);
    let ran = ran(&mut place.command(place.path("runner"), "--count 9 --only 4 --dump-heap"));
    let block = format!("\n{}: 24 bytes\n", ran.stdout.trim());
    let ran = ran
        .exits(123)
        .says("panicked at src/bin/leaks.rs:8:5:\nbroken\n");
    let ran = ran.says("the heap of job 4 at its end (exit, status 101)");
    ran.says(&block).says("still he").says("\n1 live block ");
}

#[test]
fn a_look_at_the_environment_of_std_is_warned_of() {
    let place = Place::with(&[]);
    place.tool("new --rust blind").exits(0);
    let source = "use {haliotis_guest as _, std::env}; // env::var
        fn main() { assert!(env::args_os().count() > 0) }";
    place.write("blind/src/main.rs", source);
    let built = place.tool("build blind --target cpu -o runner").exits(0);
    let warning = "main.rs:2: `env::args_os` finds nothing in a job; call haliotis_guest::args";
    assert_eq!(built.says(warning).stderr.matches("nothing").count(), 1);
}

#[test]
fn a_package_without_the_guest_crate_is_told_of_it() {
    let manifest = "[package]\nname = 'plain'\n";
    let place = Place::with(&[("Cargo.toml", manifest), ("src/main.rs", "fn main() {}")]);
    place
        .tool("build")
        .exits(1)
        .says("add the dependency haliotis-guest");
}
