//! What is particular to OpenCL. That it computes the right thing is the device tests' business.

use std::fs;

use crate::place::{Place, Ran, TOOL, ran};

const ECHO: &str = "#include <unistd.h>\n#include <haliotis.h>\n\
    int main(void) { char last; lseek(0, -1, SEEK_END); read(0, &last, 1); _exit(last - 'a' != hal_job_number() % 26); }";

fn run(place: &Place, line: &str, options: &str) -> Ran {
    let mut command = place.command(place.path("runner"), line);
    command.env("HALIOTIS_CACHE", place.path("cache"));
    command.env("POCL_WORK_GROUP_SPECIALIZATION", "0");
    let options = format!("-cl-opt-disable -DHAL_INLINE=static {options}");
    ran(command.env("HALIOTIS_OPENCL_OPTIONS", options))
}

#[test]
fn a_compiled_program_is_kept_and_a_damaged_one_is_replaced() {
    let place = Place::with(&[("main.c", ECHO)]);
    // Together these outgrow the first buffer for inputs.
    for (job, letter) in (1..=20).zip('b'..) {
        place.write(
            &format!("in/{job:02}"),
            format!("{}{letter}", " ".repeat(1 << 20).repeat(job % 4)),
        );
    }
    let built = place.tool("build main.c --target opencl -o runner");
    built.exits(0).says("for cpu and opencl");
    let works = || {
        let ran = run(
            &place,
            "in --device opencl --engine lockstep --no-handover --stats",
            "",
        );
        ran.exits(0).says(": 20 results").never_says("cpu: ");
        let mut kept = fs::read_dir(place.path("cache/build-v1/opencl")).unwrap();
        let file = kept.next().unwrap().unwrap();
        (file.path(), std::os::unix::fs::DirEntryExt::ino(&file))
    };
    let (file, first) = works();
    assert_eq!(works().1, first);
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() / 2]).unwrap();
    assert_ne!(works().1, first);

    let asked = run(&place, "in --device opencl --scheduler pool --stats", "");
    asked
        .exits(0)
        .says("only CUDA has it")
        .says(", interpreter, ");

    for (line, options, phrase) in [
        ("--device opencl:99", "", "there is no opencl:99"),
        ("--device opencl --max-temp 70", "", "cannot be read"),
        (
            "--device opencl",
            "-Dhal_u32=7",
            "its driver cannot compile the program",
        ),
    ] {
        // An NVIDIA GPU has sensors.
        if !line.contains("temp") || haliotis_runner::gpus().is_empty() {
            run(&place, &format!("in {line}"), options)
                .exits(125)
                .says(phrase);
        }
    }
}

#[test]
fn what_is_missing_is_named() {
    let place = Place::with(&[("main.c", ECHO), ("vendors/none", "")]);
    let ran_without = place.tool("run main.c --target cpu -- --count 1 --device opencl");
    ran_without
        .exits(125)
        .says("build it with `--target cpu,opencl`");
    place.tool("doctor").says("ok       opencl:");
    let mut doctor = place.command(TOOL, "doctor");
    doctor.env_remove("OCL_ICD_FILENAMES");
    let ran = ran(doctor.env("OCL_ICD_VENDORS", place.path("vendors")));
    ran.exits(0).says("no OpenCL driver is installed");
}

#[test]
fn a_device_with_loose_division_gives_the_exact_floats() {
    let source = r#"
        #include <haliotis.h>
        #include <math.h>
        #include <unistd.h>
        static unsigned long state, hash;
        static float draw(void) {
            state = state * 6364136223846793005 + 1442695040888963407;
            union { unsigned bits; float value; } any = {state >> 32};
            return isnan(any.value) ? 3 : any.value;
        }
        static void note(float value) {
            union { float value; unsigned bits; } exact = {value};
            hash = hash * 31 + exact.bits;
        }
        int main(void) {
            state = hal_job_number();
            for (int round = 0; round < 2000; round++) {
                float a = draw(), b = draw();
                note(a / b), note(sqrtf(fabsf(a)));
            }
            for (; hash != 0; hash /= 16)
                write(1, &"0123456789abcdef"[hash % 16], 1);
            _exit(0);
        }"#;
    let place = Place::with(&[("main.c", source)]);
    let built = place.tool("build main.c --target opencl -o runner");
    built.exits(0);
    let output_on = |device| {
        let line = format!("--count 40 --no-handover --stats --device {device}");
        run(&place, &line, "-DHAL_LOOSE_DIVISION").exits(0)
    };
    let found = output_on("opencl").says(": 40 results").never_says("cpu: ");
    assert_eq!(found.stdout, output_on("cpu").stdout);
}
