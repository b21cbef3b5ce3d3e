//! Modules with 32-bit addresses, as Rust's compiler makes them.

use haliotis_lower::{Error, Options, Stage};
use insta::assert_snapshot;

const FRAME: &str = "(local.set $v (i32.sub (global.get $stack) (i32.const 32)))";
const RESERVE: &str = "(global.set $stack (local.get $v))";
const FILL: &str = "(memory.fill (local.get $v) (i32.const 0) (local.get $v))";

/// The IR of a `_start` with this body, beside other functions.
fn lower(body: &str, others: &str) -> Result<String, Error> {
    let text = format!(
        r#"(module
            (func $start (export "_start") (local $v i32) {body})
            {others}
            (memory 16400)
            (global $stack (mut i32) (i32.const 0x40000000))
            (global (export "__heap_base") i32 (i32.const 0x40000040))
            (data $.rodata (i32.const 0x40000000) "0123456789abcdef"))"#
    );
    haliotis_lower::print_ir(
        &wat::parse_str(text).unwrap(),
        Options::default(),
        Stage::Shared,
    )
}

#[test]
fn only_a_checked_frame_is_stored_to_without_a_check() {
    let stores = [
        ("(local.get $v)", 24),
        ("(local.get $v)", 32),
        ("(i32.add (local.get $v) (i32.const 8))", 16),
        // The sum wraps at 32 bits and the offset does not, so this lies 4 GiB above the frame.
        (
            "(i32.add (local.get $v) (i32.const -0x7ffffff8))",
            0x7fff_fff8,
        ),
    ];
    let stores = stores.map(|(address, offset)| {
        format!("(i64.store offset={offset} {address} (i64.const {offset}))")
    });
    assert_snapshot!(lower(&format!("{FRAME} {RESERVE} {}", stores.concat()), "").unwrap());
}

#[test]
fn only_a_frame_below_the_stack_pointer_is_claimed() {
    let store = "(i64.store (local.get $v) (i64.const 1))";
    let with = |frame: &str| lower(&format!("{frame} {store}"), "").unwrap();
    assert_snapshot!(with("") + &with(FRAME));
}

#[test]
fn a_replacement_gets_the_calls_only_if_its_signature_fits() {
    let with = |parameter: &str| {
        let keeping = |value| format!("(i32.store (i32.const 0x40000020) (i32.const {value}))");
        let others = format!(
            r#"(func $print (param i32) {})
               (func (export "replaces:print") (param {parameter}) {})"#,
            keeping(0),
            keeping(77777)
        );
        lower("(call $print (i32.const 0))", &others).unwrap()
    };
    assert_snapshot!(with("i32") + &with("i64"));
}

#[test]
fn a_replaced_function_may_hold_what_cannot_be_lowered() {
    let original = "(func $more (drop (memory.grow (i32.const 1))))";
    assert!(lower("(call $more)", original).is_err());
    let others = format!(r#"{original} (func (export "replaces:more"))"#);
    assert!(lower("(call $more)", &others).is_ok());
}

#[test]
fn a_bulk_instruction_needs_a_stand_in_that_leaves_the_stack_alone() {
    let stand_in =
        |body| format!(r#"(func (export "replaces:memory.fill") (param i32 i32 i32) {body})"#);
    assert!(lower(FILL, &stand_in("")).is_ok());
    for others in [String::new(), stand_in("(drop (global.get $stack))")] {
        let refusal = lower(FILL, &others).unwrap_err().to_string();
        assert!(refusal.contains("`memory.fill`"), "{refusal}");
    }
}
