//! Progress bars, messages and standard output.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sameas::{Error, Progress, Result, Skipped};
use serde::Serialize;

pub const STANDARD_OUTPUT: &str = "standard output";
const LISTED_SKIPS: usize = 1000;

/// Where progress and notes are shown.
pub trait Screen: Progress + Send {
    fn note(&self, message: &str);
    /// The work is done, and the screen is free for its results.
    fn clear(&self);
}

/// The progress of one command, and what it skipped.
pub struct Bar(Box<dyn Screen>, Mutex<Vec<Skipped>>);

impl Bar {
    /// Shown only on a terminal, and gone when dropped.
    pub fn new() -> Self {
        let bar = ProgressBar::new_spinner();
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self::on(Terminal(bar))
    }

    pub fn on(screen: impl Screen + 'static) -> Self {
        Self(Box::new(screen), Mutex::default())
    }

    pub fn clear(&self) {
        self.0.clear();
    }

    /// Lists what was left out of the graph at `location`, and keeps that for the summary.
    pub fn note_skipped(&self, location: &str, mut skipped: Vec<Skipped>) {
        for Skipped { file, line, reason } in skipped.iter().take(LISTED_SKIPS) {
            let line = if *line > 0 { format!(":{line}") } else { String::new() };
            self.note(format_args!("skipped {file}{line}: {reason}"));
        }
        if !skipped.is_empty() {
            self.note(format_args!("Skipped in {location}: {}", skipped.len()));
        }
        skipped.truncate(LISTED_SKIPS);
        self.1.lock().unwrap_or_else(PoisonError::into_inner).extend(skipped);
    }

    pub fn skipped(&self) -> Vec<Skipped> {
        let mut skipped = self.1.lock().unwrap_or_else(PoisonError::into_inner).clone();
        skipped.sort_by(|a, b| a.file.cmp(&b.file));
        skipped
    }

    fn note(&self, message: impl Display) {
        self.0.note(&message.to_string());
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &str, steps: Option<u64>) {
        self.0.begin(stage, steps);
    }

    fn advance(&self, steps: u64) {
        self.0.advance(steps);
    }
}

struct Terminal(ProgressBar);

impl Screen for Terminal {
    fn note(&self, message: &str) {
        self.0.suspend(|| note(message));
    }

    fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl Progress for Terminal {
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

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Text from the data must not steer the terminal.
fn steers(character: char) -> bool {
    character.is_control() && !"\n\t".contains(character)
}

pub fn printable(text: &str) -> String {
    text.replace(steers, "\u{fffd}")
}

/// A line on standard error. Nothing can be done if that is closed.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(message.to_string().trim_end()));
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(Error::io(STANDARD_OUTPUT))
}

/// Like [`print`], with each control character in the form that `escape` gives it.
pub fn print_escaped(escape: fn(u32) -> String, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    print(|out| {
        let mut escaping = Escaping { out, escape, line: Vec::new() };
        write(&mut escaping)?;
        escaping.flush()
    })
}

struct Escaping<'a> {
    out: &'a mut dyn Write,
    escape: fn(u32) -> String,
    /// A character may come in two writes, but never on two lines.
    line: Vec<u8>,
}

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.line.extend(bytes);
        if bytes.ends_with(b"\n") {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let (line, mut written) = (String::from_utf8_lossy(&self.line), 0);
        for (at, control) in line.char_indices().filter(|&(_, character)| steers(character)) {
            write!(self.out, "{}{}", &line[written..at], (self.escape)(control.into()))?;
            written = at + control.len_utf8();
        }
        self.out.write_all(line[written..].as_bytes())?;
        self.line.clear();
        Ok(())
    }
}

/// As Turtle, TSV and JSON escape a character.
pub fn backslash_u(character: u32) -> String {
    format!("\\u{character:04X}")
}

/// Prints `value` as JSON, or else `text`.
pub fn report(as_json: bool, value: &impl Serialize, text: impl Display) -> Result<()> {
    let text = if as_json { json(value) } else { printable(&text.to_string()) };
    print_escaped(backslash_u, |out| writeln!(out, "{}", text.trim_end()))
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default()
}
