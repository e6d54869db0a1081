//! Times the binary, for benchmarks.

use std::process::{Command, Stdio};

/// The CPU seconds, wall seconds and peak megabytes of one run, by GNU time.
pub fn measure(folder: &std::path::Path, arguments: &[&str]) -> Result<[f64; 3], Box<dyn std::error::Error>> {
    let mut command = Command::new("time");
    command.args(["-f", "%U %S %e %M", env!("CARGO_BIN_EXE_sameas")]).args(arguments).current_dir(folder);
    let output = command.stdout(Stdio::null()).output().map_err(|error| format!("GNU time is needed: {error}"))?;
    let text = String::from_utf8(output.stderr)?;
    let figures: Vec<f64> = text.lines().last().unwrap_or_default().split(' ').flat_map(str::parse).collect();
    match figures[..] {
        [user, system, wall, kilobytes] if output.status.success() => Ok([user + system, wall, kilobytes / 1024.0]),
        _ => Err(text.into()),
    }
}
