//! Works on another thread, while this one shows the progress and listens for Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use sameas::Progress;

use crate::cli::on_threads;
use crate::cli::terminal::{Bar, Screen};
use crate::errors::raised;

const TICK: Duration = Duration::from_millis(100);

#[derive(Default)]
struct State {
    stage: String,
    done: u64,
    steps: Option<u64>,
    notes: Vec<String>,
    is_interrupted: bool,
}

#[derive(Default, Clone)]
struct Shared(Arc<Mutex<State>>);

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// After Ctrl-C, this unwinds the work. Unlike a panic, that prints nothing.
    fn update(&self, change: impl FnOnce(&mut State)) {
        if self.state().is_interrupted {
            std::panic::resume_unwind(Box::new(()));
        }
        change(&mut self.state());
    }

    fn show(&self, display: &Bound<'_, PyAny>) -> PyResult<()> {
        let shown = {
            let mut state = self.state();
            (state.stage.clone(), state.done, state.steps, std::mem::take(&mut state.notes))
        };
        display.py().check_signals()?;
        display.call1(shown).map(drop)
    }
}

impl Progress for Shared {
    fn begin(&self, stage: &str, steps: Option<u64>) {
        self.update(|state| (state.stage, state.done, state.steps) = (stage.to_owned(), 0, steps));
    }

    fn advance(&self, steps: u64) {
        self.update(|state| state.done += steps);
    }
}

impl Screen for Shared {
    fn note(&self, message: &str) {
        self.update(|state| state.notes.push(message.to_owned()));
    }

    /// It comes before any file is replaced, so an interrupted run replaces none.
    fn clear(&self) {
        self.update(|_| ());
    }
}

/// `display` is called with the stage, the steps that are done, their total, and any new notes.
pub fn watched<T: Send + 'static>(
    display: &Bound<'_, PyAny>,
    threads: Option<u16>,
    work: impl FnOnce(&Bar) -> sameas::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (shared, (sender, mut receiver)) = (Shared::default(), mpsc::channel());
    let bar = Bar::on(shared.clone());
    std::thread::Builder::new().spawn(move || _ = sender.send(on_threads(threads, || work(&bar))))?;
    loop {
        let receiver = &mut receiver;
        let received = display.py().detach(move || receiver.recv_timeout(TICK));
        shared.show(display).inspect_err(|_| shared.state().is_interrupted = true)?;
        match received {
            Ok(result) => return result.map_err(raised),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("sameas has a fault, and stopped"));
            }
        }
    }
}
