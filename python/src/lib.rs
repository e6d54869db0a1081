//! `sameas._native`. It compiles the command line too, so that keywords are parsed and obeyed by the code for flags.

#[path = "../../src/cli/mod.rs"]
mod cli;
mod commands;
mod errors;
mod partition;
mod results;
mod watching;

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::commands::{check, evaluate, index, link, look_up, main, open_index};
    #[pymodule_export]
    use super::partition::{
        Totals, blocking_keys, count, fit, flatten, generic_classes, learn_anatomy, resolve, score, split_triples,
        threshold, whole_shape,
    };
    #[pymodule_export]
    use super::results::{Index, Run, read_matcher, write_matcher};

    #[pymodule_export]
    const MAX_BLOCK: u32 = sameas::partition::MAX_BLOCK;
}
