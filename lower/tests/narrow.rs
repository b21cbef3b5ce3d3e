//! Modules with 32-bit addresses, as Rust's compiler makes them.

use haliotis_lower::{Error, Options};

const FRAME: &str = "(local.set $v (i32.sub (global.get $stack) (i32.const 32)))";
const RESERVE: &str = "(global.set $stack (local.get $v))";
const FILL: &str = "(memory.fill (local.get $v) (i32.const 0) (local.get $v))";

/// The text that a `_start` with this body is lowered to, beside other functions.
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
    let lowered = haliotis_lower::lower(&wat::parse_str(text).unwrap(), Options::default())?;
    Ok(lowered.units.concat())
}

#[test]
fn only_a_checked_frame_is_stored_to_without_a_check() {
    let is_proven = |address: &str, offset: u32| {
        let store = format!("(i64.store offset={offset} {address} (i64.const 1))");
        let text = lower(&format!("{FRAME} {RESERVE} {store}"), "").unwrap();
        text.contains("hal_store_proven")
    };
    assert!(is_proven("(local.get $v)", 24));
    assert!(!is_proven("(local.get $v)", 32));
    assert!(is_proven("(i32.add (local.get $v) (i32.const 8))", 16));
    // The sum wraps at 32 bits and the offset does not, so this lies 4 GiB above the frame.
    assert!(!is_proven(
        "(i32.add (local.get $v) (i32.const -0x7ffffff8))",
        0x7fff_fff8
    ));
}

#[test]
fn a_frame_below_the_stack_pointer_is_claimed() {
    let moves = |body: &str| {
        let text = lower(body, "").unwrap();
        ["hal_set_stack", "hal_restore_stack"].map(|name| text.matches(name).count())
    };
    let store = "(i64.store (local.get $v) (i64.const 1))";
    assert_eq!(moves(store), [0, 0]);
    assert_eq!(moves(&format!("{FRAME} {RESERVE} {store}")), [1, 0]);
    assert_eq!(moves(&format!("{FRAME} {store}")), [1, 1]);
}

#[test]
fn a_replacement_gets_the_calls_only_if_its_signature_fits() {
    let is_replaced = |parameter: &str| {
        let keeping = |value| format!("(i32.store (i32.const 0x40000020) (i32.const {value}))");
        let others = format!(
            r#"(func $print (param i32) {})
               (func (export "replaces:print") (param {parameter}) {})"#,
            keeping(0),
            keeping(77777)
        );
        let text = lower("(call $print (i32.const 0))", &others).unwrap();
        text.contains("77777")
    };
    assert!(is_replaced("i32"));
    assert!(!is_replaced("i64"));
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
