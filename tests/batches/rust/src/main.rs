//! A Rust guest that reads a line of JSON, and puts it through the heap's types. A document with the
//! key `fail` ends badly instead, in the way that its value names.

use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::io::{BufRead, Write};
use std::rc::Rc;

trait Visitor {
    fn visit(&mut self, value: &Value);
    fn report(&self) -> String;
}

/// How often each key occurs.
#[derive(Default)]
struct Keys(BTreeMap<String, u32>);

/// The numbers, in a list that two owners share.
struct Numbers(Rc<RefCell<Vec<f64>>>);

#[repr(align(64))]
struct Aligned(u64);

impl Visitor for Keys {
    fn visit(&mut self, value: &Value) {
        for key in value.as_object().into_iter().flat_map(|map| map.keys()) {
            *self.0.entry(key.to_ascii_uppercase()).or_default() += 1;
        }
    }

    fn report(&self) -> String {
        let counts = self.0.iter().map(|(key, count)| format!("{key}={count}"));
        counts.collect::<Vec<_>>().join(" ")
    }
}

impl Visitor for Numbers {
    fn visit(&mut self, value: &Value) {
        self.0.borrow_mut().extend(value.as_f64());
    }

    fn report(&self) -> String {
        let mut text = String::new();
        for &number in self.0.borrow().iter().take(8) {
            let (small, single) = (number as i32, number as f32);
            text += &format!(
                "{small} {} {} {}; ",
                number as u32, single as i64, single as u64
            );
        }
        text
    }
}

fn walk(value: &Value, visitors: &mut [Box<dyn Visitor>]) {
    visitors.iter_mut().for_each(|visitor| visitor.visit(value));
    match value {
        Value::Array(items) => items.iter().for_each(|item| walk(item, visitors)),
        Value::Object(map) => map.values().for_each(|item| walk(item, visitors)),
        _ => {}
    }
}

fn fail(how: &str) {
    let mut hoard = Vec::new();
    match how {
        "panic" => println!("{}", black_box(&[1, 2, 3][..])[how.len()]),
        "exit" => std::process::exit(259),
        "abort" => std::process::abort(),
        "stdin" => drop(black_box(std::io::stdin())),
        _ => loop {
            hoard.push(black_box(vec![1_u8; 50_000]));
        },
    }
}

/// Copies and fills at every alignment, in both directions.
fn shuffled(mut bytes: Vec<u8>) -> u64 {
    bytes.resize(96, 7);
    for step in 0..24 {
        let (from, to) = (usize::from(bytes[step]) % 40, step * 5 % 32);
        bytes.copy_within(from..from + 2 * step, to);
        bytes[to + 32..][..step].fill(step as u8);
    }
    let hash = |hash: u64, &byte| hash.wrapping_mul(31).wrapping_add(u64::from(byte));
    bytes.iter().fold(0, hash)
}

fn main() -> Result<(), String> {
    let mut line = String::new();
    haliotis_guest::stdin().read_line(&mut line).unwrap();
    let document: Value = serde_json::from_str(&line).map_err(|error| error.to_string())?;
    if let Some(how) = document["fail"].as_str() {
        println!("about to fail");
        fail(how);
    }
    let numbers = Rc::new(RefCell::new(Vec::new()));
    let mut visitors: Vec<Box<dyn Visitor>> =
        vec![Box::<Keys>::default(), Box::new(Numbers(numbers.clone()))];
    walk(&document, &mut visitors);
    for visitor in visitors {
        println!("{}", visitor.report());
    }
    let aligned = black_box(Box::new(Aligned(shuffled(line.into_bytes()))));
    assert!((&raw const *aligned).addr().is_multiple_of(64));
    let arguments: Vec<_> = haliotis_guest::args().skip(1).collect();
    let greeting = haliotis_guest::var("GREETING").unwrap_or_default();
    eprintln!("{greeting} {} {}", arguments.join("+"), aligned.0);
    let sum: f64 = Rc::into_inner(numbers).unwrap().into_inner().iter().sum();
    writeln!(haliotis_guest::stdout(), "{} {document}", Value::from(sum)).unwrap();
    Ok(())
}
