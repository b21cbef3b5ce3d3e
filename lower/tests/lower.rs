//! What the passes make of small modules, as snapshots of the printed IR, and what `lower` refuses.
//! The device tests compare what the generated code computes with native C.
//!
//! After an intended change, run with `INSTA_UPDATE=always` and read the difference in `snapshots/`.

use haliotis_lower::{Error, Lowered, Options, Profile, Stage};
use insta::assert_snapshot;

/// A module with 64 bytes of static data, of which 16 are read-only.
fn module(functions: &str) -> Vec<u8> {
    let text = format!(
        r#"(module
            (import "haliotis" "yield" (func $yield))
            {functions}
            (memory i64 16400)
            (global $stack (mut i64) (i64.const 0x40000000))
            (global (export "__heap_base") i64 (i64.const 0x40000040))
            (export "_start" (func $start))
            (data $.rodata (i64.const 0x40000000) "0123456789abcdef"))"#
    );
    wat::parse_str(text).unwrap()
}

fn lower(functions: &str) -> Result<Lowered, Error> {
    haliotis_lower::lower(&module(functions), Options::default())
}

fn print(functions: &str, stage: Stage) -> String {
    haliotis_lower::print_ir(&module(functions), Options::default(), stage).unwrap()
}

/// The IR of a function with this body. Its parameter `$p` is `v0`, and its local `$v` is `v1`.
fn ir(body: &str, stage: Stage) -> String {
    print(
        &format!("(func $start (param $p i64) (local $v i64) {body})"),
        stage,
    )
}

/// Stores each offset at that distance from the address, so that a snapshot shows which is which.
fn stores(address: &str, offsets: &[u32]) -> String {
    let store = |offset| format!("(i64.store offset={offset} {address} (i64.const {offset}))");
    offsets.iter().map(store).collect()
}

#[test]
fn only_aligned_writable_static_data_is_stored_to_without_a_check() {
    assert_snapshot!(ir(
        &stores("(i64.const 0x40000000)", &[8, 16, 20, 56, 64]),
        Stage::Shared
    ));
}

#[test]
fn only_a_checked_frame_is_stored_to_without_a_check() {
    let body = [
        "(local.set $v (i64.sub (global.get $stack) (i64.const 32)))",
        // The frame is not reserved yet.
        &stores("(local.get $v)", &[8]),
        "(global.set $stack (local.get $v))",
        // The second lies beyond the frame.
        &stores("(local.get $v)", &[24, 32]),
        "(if (i64.eqz (local.get $p)) (then (local.set $v (local.get $p))))",
        // Now `$v` may point anywhere.
        &stores("(local.get $v)", &[16]),
    ];
    assert_snapshot!(ir(&body.concat(), Stage::Shared));
}

#[test]
fn neighbours_share_a_check_unless_they_are_far_apart() {
    let near_and_far = stores("(i64.add (local.get $p) (i64.const 16))", &[1000, 1008]);
    assert_snapshot!(ir(
        &(stores("(local.get $p)", &[0]) + &near_and_far),
        Stage::Shared
    ));
}

#[test]
fn a_load_passes_only_stores_that_cannot_touch_it() {
    let load = |address, offset| format!("(drop (i64.load offset={offset} {address}))");
    let mut body = stores("(local.get $p)", &[8]);
    body.extend([0, 1, 8, 15, 16].map(|offset| load("(local.get $p)", offset)));
    body.extend(["(local.get $v)", "(i64.const 0x40000000)"].map(|address| load(address, 16)));
    assert_snapshot!(ir(&body, Stage::Segments));
}

#[test]
fn a_value_is_saved_once_and_restored_where_it_is_read() {
    let body = "(call $yield)".repeat(3) + &stores("(local.get $p)", &[0]);
    assert_snapshot!(ir(&body, Stage::Segments));
}

#[test]
fn a_cold_call_is_split_out_of_its_loop() {
    let body = "
        (loop (if (i64.eq (local.get $p) (i64.const 7)) (then (call $start (local.get $p))))
            (br_if 0 (i64.ne (local.tee $p (i64.sub (local.get $p) (i64.const 1))) (i64.const 0))))";
    assert_snapshot!(ir(body, Stage::Shared));
}

#[test]
fn a_loop_that_always_calls_needs_no_other_test_of_fuel() {
    assert_snapshot!(ir(
        "(loop (call $start (local.get $p)) (br 0))",
        Stage::Shared
    ));
}

/// The parameter and the first result are each live across a call, but never both at once.
#[test]
fn the_frame_cost_is_the_same_at_both_stages() {
    let function = "
        (func $start (param $p i64) (result i64)
            (drop (call $start (i64.const 0)))
            (i64.add (call $start (local.get $p)) (call $start (i64.const 1))))";
    assert_snapshot!(print(function, Stage::Shared) + &print(function, Stage::Segments));
}

/// A branch with an arm that can leave for the label at `depth`, past the place where the arms join.
fn early_exit(depth: u32) -> String {
    let test = "(i64.eqz (local.get $p))";
    let step = "(local.set $p (i64.sub (local.get $p) (i64.const 1)))";
    format!("(if {test} (then (br_if {depth} {test}) {step})) {step}")
}

#[test]
fn lanes_do_not_reconverge_outside_loops() {
    assert_snapshot!(ir(&early_exit(1), Stage::Segments));
}

#[test]
fn lanes_reconverge_in_and_after_a_loop() {
    let body = format!(
        "(block (loop {} (br_if 0 (i64.eqz (local.get $p)))))",
        early_exit(2)
    );
    assert_snapshot!(ir(&body, Stage::Segments));
}

#[test]
fn a_profile_must_fit_its_program() {
    let module = module("(func $start)");
    let with = |counts| {
        let profile = Profile::Use(counts);
        haliotis_lower::lower(
            &module,
            Options {
                profile,
                ..Options::default()
            },
        )
    };
    assert!(with(&[1]).is_ok());
    assert!(matches!(with(&[1, 2]), Err(Error::ForeignProfile)));
}

#[test]
fn a_function_name_stays_text() {
    let lowered = lower(r#"(func $start (@name "*/ \"\n#error"))"#).unwrap();
    for source in [lowered.cpu, lowered.calls, lowered.segments] {
        assert!(!(source.header + &source.units.concat()).contains("#error"));
    }
}

#[test]
fn what_cannot_run_is_named() {
    let refusal = |functions| lower(functions).unwrap_err().to_string();
    assert!(
        refusal(r#"(import "env" "lost" (func $lost)) (func $start (call $lost))"#)
            .contains("`lost`")
    );
    assert!(refusal("(func $start (drop (memory.size)))").contains("MemorySize"));
    assert!(matches!(
        haliotis_lower::lower(b"\0asm", Options::default()),
        Err(Error::Invalid(_))
    ));
}

fn bytecode(functions: &str) -> String {
    haliotis_lower::print_bytecode(&module(functions), Options::default()).unwrap()
}

#[test]
fn a_loop_that_copies_takes_a_step_for_each_access() {
    assert_snapshot!(bytecode(
        "(func $start (param $from i64) (param $to i64) (param $end i64)
            (loop $again
                (i32.store8 (local.get $to) (i32.and (i32.load8_u (local.get $from)) (i32.const 255)))
                (local.set $from (i64.add (local.get $from) (i64.const 1)))
                (local.set $to (i64.add (local.get $to) (i64.const 1)))
                (br_if $again (i64.ne (local.get $from) (local.get $end)))))"
    ));
}

#[test]
fn the_address_of_a_frame_is_not_saved_across_a_call() {
    assert_snapshot!(bytecode(
        "(func $start (param $p i64) (local $frame i64)
            (global.set $stack (local.tee $frame (i64.sub (global.get $stack) (i64.const 32))))
            (if (i64.ne (local.get $p) (i64.const 0))
                (then (call $start (i64.add (local.get $frame) (i64.const 8)))))
            (i64.store (local.get $p) (i64.load offset=8 (local.get $frame)))
            (global.set $stack (i64.add (local.get $frame) (i64.const 32))))"
    ));
}
