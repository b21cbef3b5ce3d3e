//! Uses the commands of `cargo haliotis` as a person would, each test in a folder of its own.

mod caching;
mod counting;
mod coverage;
mod departures;
mod diagnostics;
mod engines;
mod fuzzing;
mod libraries;
mod linking;
mod machines;
mod memory;
mod opencl;
mod place;
mod projects;
mod runners;
mod rust;
mod sanitizing;
mod snapshots;
mod training;
mod verifying;
mod vulkan;
