//! Tests that run the binary.

mod applying;
mod checking;
mod endpoints;
mod evaluating;
mod harness;
mod inputs;
mod matching;
mod mock;
mod models;
mod outputs;
mod servers;
mod tutorial;
#[path = "../common/world.rs"]
mod world;
