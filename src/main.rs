//! The `sameas` command.

mod cli;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use sameas::Error;

/// Loading and each query of a service make many small allocations, at which this is faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match cli::Cli::read().and_then(cli::Cli::run) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has what it wanted.
        Err(Error::Io { file, source })
            if file == cli::terminal::STANDARD_OUTPUT && source.kind() == ErrorKind::BrokenPipe =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", cli::terminal::printable(&cli::wording::message(&error)));
            ExitCode::from(if matches!(error.cause(), Error::Usage(_)) { 2 } else { 1 })
        }
    }
}
