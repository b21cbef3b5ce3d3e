//! Uses a runner as a person would, each test in a folder of its own.

mod governor;
mod heaps;
mod outcomes;
mod outputs;
#[allow(dead_code)]
#[path = "../commands/place.rs"]
mod place;
mod process;
mod recipes;
mod resuming;
mod shards;
mod sources;
mod support;
mod tables;
