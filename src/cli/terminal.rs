//! Progress bars, messages and standard output.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sameas::{Error, Progress, Result};
use serde::Serialize;

/// Shown only on a terminal, and gone when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let bar = ProgressBar::new_spinner();
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    pub fn note(&self, message: impl Display) {
        self.0.suspend(|| note(message));
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &str, steps: Option<u64>) {
        let template = if steps.is_some() {
            "{spinner} {msg} {bar:30} {percent}%, {eta} left"
        } else {
            "{spinner} {msg} ({elapsed})"
        };
        self.0.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()));
        self.0.set_length(steps.unwrap_or(0));
        self.0.set_position(0);
        self.0.reset_eta();
        self.0.set_message(stage.to_owned());
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Text from the data must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !"\n\t".contains(character), "\u{fffd}")
}

/// A line on standard error. Nothing can be done if that is closed.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(message.to_string().trim_end()));
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(Error::io("standard output"))
}

/// Prints `value` as JSON, or else `text`.
pub fn report(as_json: bool, value: &impl Serialize, text: impl Display) -> Result<()> {
    let text = if as_json { json(value) } else { printable(&text.to_string()) };
    print(|out| writeln!(out, "{}", text.trim_end()))
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default()
}
