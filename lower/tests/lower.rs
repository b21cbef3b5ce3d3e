//! What `lower` refuses, and the shape of what it prints. That the printed code computes the right
//! thing is tested against native C, by the device tests.

use haliotis_lower::{Error, Lowered, Options, Profile};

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

fn count(body: &str, pattern: &str) -> usize {
    let lowered = lower(&format!(
        "(func $start (param $p i64) (local $v i64) {body})"
    ))
    .unwrap();
    lowered.units.concat().matches(pattern).count()
}

fn store(address: &str, offset: u32) -> String {
    format!("(i64.store offset={offset} {address} (i64.const 1))")
}

#[test]
fn only_writable_static_data_is_stored_to_without_a_check() {
    for (offset, proven) in [(8, 0), (16, 1), (20, 0), (56, 1), (64, 0)] {
        assert_eq!(
            count(&store("(i64.const 0x40000000)", offset), "hal_store_proven"),
            proven,
            "{offset}"
        );
    }
}

#[test]
fn only_a_checked_frame_is_stored_to_without_a_check() {
    let frame = "(local.set $v (i64.sub (global.get $stack) (i64.const 32)))";
    let reserve = "(global.set $stack (local.get $v))";
    let maybe_move = "(if (i64.eqz (local.get $p)) (then (local.set $v (local.get $p))))";
    let proven = |before: &str, offset| {
        count(
            &format!("{frame} {before} {}", store("(local.get $v)", offset)),
            "hal_store_proven",
        )
    };
    assert_eq!(proven(reserve, 24), 1);
    assert_eq!(proven(reserve, 32), 0);
    assert_eq!(proven("", 24), 0);
    assert_eq!(proven(&format!("{reserve} {maybe_move}"), 24), 0);
}

#[test]
fn neighbours_share_a_check_unless_they_are_far_apart() {
    let pair = |offset| {
        store("(local.get $p)", 0) + &store("(i64.add (local.get $p) (i64.const 16))", offset)
    };
    assert_eq!(count(&pair(1000), "hal_admit"), 1);
    assert_eq!(count(&pair(1008), "hal_admit"), 2);
}

#[test]
fn a_load_passes_only_stores_that_cannot_touch_it() {
    let early = |address, offset| {
        let load = format!("(local.set $v (i64.load offset={offset} {address}))");
        let body = store("(local.get $p)", 8) + &load + &store("(local.get $v)", 0);
        count(&body, "hal_start_load")
    };
    let passed = [0, 1, 8, 15, 16].map(|offset| early("(local.get $p)", offset));
    assert_eq!(passed, [1, 0, 0, 0, 1]);
    assert_eq!(early("(local.get $v)", 16), 0);
    assert_eq!(early("(i64.const 0x40000000)", 16), 0);
}

#[test]
fn a_value_is_saved_once_and_restored_where_it_is_read() {
    let body = format!(
        "(call $yield) (call $yield) (call $yield) {}",
        store("(local.get $p)", 0)
    );
    assert_eq!(count(&body, "hal_save(1, v0)"), 1);
    assert_eq!(count(&body, "v0 = hal_slot("), 1);
}

/// A loop that calls `$start` under a condition on `$v`, and counts `$v` down.
fn loop_that_calls(condition: &str) -> String {
    format!(
        "(local.set $v (local.get $p))
         (loop (if {condition} (then (call $start (local.get $v))))
             (br_if 0 (i64.ne (local.tee $v (i64.sub (local.get $v) (i64.const 1))) (i64.const 0))))"
    )
}

#[test]
fn a_loop_runs_undisturbed_between_its_calls() {
    let sometimes = loop_that_calls("(i64.eq (local.get $v) (i64.const 7))");
    assert_eq!(count(&sometimes, "FuelSpent"), 1);
    assert_eq!(count(&sometimes, "hal_push"), 1);
    let always = "(loop (call $start (local.get $p)) (br 0))";
    assert_eq!(count(always, "FuelSpent"), 0);
}

#[test]
fn lanes_meet_in_and_after_loops_only() {
    let test = "(i64.eqz (i64.load (local.get $p)))";
    let early_exit = format!(
        "(if {test} (then (br_if 1 {test}) {})) {}",
        store("(local.get $p)", 8),
        store("(local.get $p)", 16)
    );
    assert_eq!(count(&early_exit, "hal_meet()"), 0);
    // Where the arms join, and after the loop.
    let in_loop =
        format!("(block (loop {early_exit} (br_if 0 {test})))").replace("br_if 1", "br_if 2");
    assert_eq!(count(&in_loop, "hal_meet()"), 3);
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
    assert!(!lowered.units.concat().contains("#error"));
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
