//! Uses a runner as a person would, each test in a folder of its own.

mod changes;
mod constants;
mod failures;
mod governor;
mod heaps;
mod large;
mod outcomes;
mod outputs;
#[allow(dead_code)]
#[path = "../commands/place.rs"]
mod place;
mod process;
mod recipes;
mod replicates;
mod resuming;
mod saved_tables;
mod sessions;
mod shards;
mod sources;
mod statuses;
mod support;
mod sweeps;
mod tables;
