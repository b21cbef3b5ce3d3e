//! One job: reads a number and prints how many Collatz steps take it to 1. It is ordinary Rust, and
//! each job has its own statics and heap.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let input = std::io::read_to_string(haliotis_guest::stdin())?;
    let start: std::num::NonZeroU64 = input.trim().parse()?;
    let mut path = vec![start.get()];
    while let Some(&last @ 2..) = path.last() {
        path.push(match last % 2 {
            0 => last / 2,
            _ => last.checked_mul(3).ok_or("the path climbs too high")? + 1,
        });
    }
    println!("{start} takes {} steps", path.len() - 1);
    Ok(())
}
