//! The `sameas` command.

mod cli;

use std::process::ExitCode;

/// Loading and each query of a service make many small allocations, at which this is faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(cli::main(std::env::args_os().collect()))
}
