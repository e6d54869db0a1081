//! Tests that run the binary.

mod applying;
mod checking;
mod endpoints;
mod evaluating;
mod harness;
mod inputs;
mod look_alikes;
mod matching;
mod mock;
mod models;
mod outputs;
mod planted;
mod servers;
mod tutorial;
mod values;
#[path = "../common/world.rs"]
mod world;
