//! What is particular to Vulkan. That it computes the right thing is the device tests' business.

use std::process::Command;

use crate::place::{Place, Ran, TOOL, ran};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// Each job fills a heap of its own size, and prints a sum of it and of its input's end.
const SUM: &str = r#"
    #include <haliotis.h>
    #include <stdio.h>
    #include <stdlib.h>
    int main(void) {
        unsigned long number = hal_job_number(), count = 100 + number % 7 * 50, sum = 0;
        volatile unsigned long *heap = malloc(count * 4096);
        for (unsigned long page = 0; page < count; page++)
            heap[page * 512] = page * number;
        for (unsigned long page = 0; page < count; page++)
            sum = sum * 31 + heap[page * 512];
        fseek(stdin, -1, SEEK_END);
        printf("%lx %c\n", sum, getchar());
    }"#;
const JOBS: usize = 200;

/// A runner with its inputs, and the loader that misbehaves.
fn prepared() -> Place {
    let place = Place::with(&[("main.c", SUM), ("faulty/empty", "")]);
    for job in 0..JOBS {
        // The first is larger than the staging buffer.
        let size = if job == 0 { 17 << 20 } else { job * 1000 };
        place.write(
            &format!("in/{job:03}"),
            format!("{}{job}", " ".repeat(size)),
        );
    }
    let built = place.tool("build main.c --target vulkan -o runner");
    built.exits(0).says("for cpu and vulkan");
    let loader =
        format!("-shared -fPIC '{ROOT}/tests/vulkan/faulty_loader.c' -o faulty/libvulkan.so.1");
    ran(&mut place.command("cc", &loader)).exits(0);
    place
}

fn with_fault(place: &Place, fault: &str, line: &str) -> Command {
    let real = ran(&mut place.command("cc", "-print-file-name=libvulkan.so.1")).stdout;
    let mut command = place.command(format!("{ROOT}/tests/vulkan/validated"), line);
    command.env("LD_LIBRARY_PATH", place.path("faulty"));
    command.env("REAL_LOADER", real.trim()).env("FAULT", fault);
    command.env("HALIOTIS_CACHE", place.path("cache"));
    command
}

fn run(place: &Place, fault: &str, options: &str) -> Ran {
    ran(&mut with_fault(
        place,
        fault,
        &format!("./runner in --stats {options}"),
    ))
}

#[test]
fn every_kind_of_device_gives_the_results_of_the_cpu() {
    let place = prepared();
    let expected = run(&place, "", "--device cpu").exits(0).stdout;
    let options = "--device vulkan --no-handover";
    for fault in ["", "small", "discrete small"] {
        let found = run(&place, fault, options).exits(0);
        assert_eq!(found.never_says("cpu: ").stdout, expected, "{fault}");
    }
    // Mesa's software device has as many lanes as words fit into this width.
    for (width, lanes) in [("128", "of 4 lanes"), ("512", "of 16 lanes")] {
        let mut command = with_fault(&place, "", &format!("./runner in --stats {options}"));
        let found = ran(command.env("LP_NATIVE_VECTOR_WIDTH", width)).exits(0);
        assert_eq!(found.stdout, expected, "{width}");
        if found.stderr.contains("llvmpipe") {
            found.says(lanes).never_says("cpu: ");
        }
    }
    let found = run(&place, "lost", "--device vulkan").exits(0);
    assert_eq!(
        found.says("the device was lost").says("cpu: ").stdout,
        expected
    );

    let invalid = with_fault(&place, "invalid", &format!("./runner in {options}"))
        .output()
        .unwrap();
    let complaint = String::from_utf8_lossy(&invalid.stderr);
    assert!(
        !invalid.status.success() && complaint.contains("VUID-"),
        "{complaint}"
    );
}

#[test]
fn what_is_missing_is_named() {
    let place = prepared();
    let ran_without = place.tool("run main.c --target cpu -- --count 1 --device vulkan");
    ran_without
        .exits(125)
        .says("build it with `--target cpu,vulkan`");
    run(&place, "", "--device vulkan:99")
        .exits(125)
        .says("there is no vulkan:99");
    let other_engine = run(&place, "", "--device vulkan --engine lockstep --only 2");
    other_engine
        .exits(0)
        .says("Vulkan has only the interpreter");

    let doctor = |fault| ran(&mut with_fault(&place, fault, &format!("{TOOL:?} doctor"))).exits(0);
    let lack = "lacks 64-bit integers (shaderInt64)";
    doctor("").says("ok       vulkan:");
    if haliotis_runner::gpus().is_empty() {
        doctor("discrete").says("with `--target vulkan` for the GPU");
    }
    doctor("poor").says("unfit    vulkan:0").says(lack);
    run(&place, "poor", "--device vulkan").exits(125).says(lack);

    let mut without_driver = with_fault(&place, "", "./runner in --device vulkan");
    without_driver
        .env("VK_DRIVER_FILES", "none")
        .env("VK_ICD_FILENAMES", "none");
    ran(&mut without_driver).exits(125).says("no Vulkan driver");
    place.write("faulty/libvulkan.so.1", "");
    run(&place, "", "--device vulkan")
        .exits(125)
        .says("libvulkan.so.1 is not installed");
    run(&place, "", "--device auto")
        .exits(0)
        .says(&format!("cpu: {JOBS} results"));
}

#[test]
fn a_loop_that_the_driver_cuts_short_never_changes_a_result() {
    let source = r#"
        #include <unistd.h>
        static char block[1 << 16] = "a block";
        int main(void) {
            for (int count = 0; count < 30; count++)
                write(1, block, sizeof block);
        }"#;
    let place = Place::with(&[("main.c", source)]);
    let line = "run --target vulkan -- --count 8 --device vulkan --no-handover --no-snapshot";
    let ran = place.tool(line);
    match ran.status {
        0 => assert_eq!(ran.stdout.len(), (8 * 30) << 16),
        _ => {
            _ = ran
                .exits(125)
                .says("its driver cut a loop of the shader short")
        }
    }
}

#[test]
fn the_floating_point_of_the_shader_is_exact() {
    let place = Place::with(&[]);
    let sources =
        format!("'{ROOT}/tests/vulkan/soft_floats.c' -I'{ROOT}/runtime-cu' -I'{ROOT}/include'");
    let line = format!("-O2 -w -ffp-contract=off {sources} -lm -o compare");
    ran(&mut place.command("cc", &line)).exits(0);
    let compared = ran(&mut place.command(place.path("compare"), "2000000"));
    assert_eq!(compared.stdout, "0 of 112000000 results differ\n");
}
