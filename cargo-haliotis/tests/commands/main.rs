//! Uses the commands of `cargo haliotis` as a person would, each test in a folder of its own.

mod caching;
mod departures;
mod diagnostics;
mod engines;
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
