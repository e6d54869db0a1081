//! Tests that run the binary.

mod answers;
mod applying;
mod checking;
mod clustering;
mod endpoints;
mod evaluating;
mod harness;
mod hints;
mod inputs;
mod link_files;
mod look_alikes;
mod matching;
mod mock;
mod model_folders;
mod models;
mod neighbours;
mod nested;
mod outputs;
mod planted;
mod publishing;
mod served;
mod servers;
mod service;
mod sheets;
mod spellings;
mod stored;
mod stored_decisions;
mod styles;
mod tables;
mod tutorial;
mod upkeep;
mod values;
mod vocabularies;
mod workbooks;
#[path = "../common/world.rs"]
mod world;
