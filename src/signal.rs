//! The signals, which a user can do without to measure what each adds.

/// The signals that [`Settings::without`](crate::Settings::without) can name.
pub const SIGNALS: [&str; 18] = [
    "words",
    "spelling",
    "codes",
    "values",
    "context",
    "names",
    "substring",
    "edits",
    "meaning",
    "neighbours",
    "two hops",
    "agreement",
    "conflict",
    "properties",
    "classes",
    "crowding",
    "completeness",
    "coherence",
];

/// In the order of [`SIGNALS`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    Words,
    Spelling,
    Codes,
    Values,
    Context,
    Names,
    Substring,
    Edits,
    Meaning,
    Neighbours,
    TwoHops,
    Agreement,
    Conflict,
    Properties,
    Classes,
    Crowding,
    Completeness,
    Coherence,
}

impl Signal {
    pub fn name(self) -> &'static str {
        SIGNALS[self as usize]
    }
}

/// Which signals are in use.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signals([bool; SIGNALS.len()]);

impl Signals {
    pub fn without(names: &[String]) -> Self {
        Self(SIGNALS.map(|signal| names.iter().all(|name| name != signal)))
    }

    pub fn uses(self, signal: Signal) -> bool {
        self.0[signal as usize]
    }
}
