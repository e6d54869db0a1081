//! Each graph as things with records.
//!
//! A thing's record is its values and its edges to other things, wherever in the graph they lie. `parts` finds the nodes
//! that only belong to a thing, `fold` follows them, `interpretation` says what each field is good for, and `facts` writes the
//! records. Everything after this stage works on a [`Description`] of both graphs.

mod classes;
mod composite;
mod copies;
mod description;
mod facts;
mod fold;
pub(crate) mod hints;
mod interpretation;
pub(crate) mod layout;
mod lexicon;
pub(crate) mod naming;
mod number_pairs;
mod outline;
mod overlap;
pub(crate) mod ownerless;
mod parts;
mod paths;
mod placeholders;
pub(crate) mod property_names;
mod request;
pub(crate) mod route;
pub(crate) mod scripts;
mod selection;
mod side;
mod terms;
pub(crate) mod unread;
mod values;

pub(crate) use classes::{METACLASSES, is_informative};
pub(crate) use copies::{Copies, Distinctions};
pub(crate) use description::{Alone, Description, JobKind};
pub(crate) use fold::OwnedPart;
pub(crate) use interpretation::iri_key;
pub(crate) use lexicon::Lexicon;
pub(crate) use outline::Outline;
pub use parts::PartClass;
pub(crate) use parts::{Anatomy, Bond, MAX_DEPTH};
#[cfg(feature = "reconciliation-server")]
pub(crate) use paths::fit;
pub(crate) use paths::{Path, PathName, Role, View};
pub(crate) use request::Request;
#[cfg(feature = "reconciliation-server")]
pub(crate) use route::Route;
pub(crate) use route::Step;
pub use selection::Selection;
pub(crate) use side::{Edge, Fact, Kind, Side};
pub use terms::EntityKind;
pub(crate) use terms::{Sort, is_in_ontology};
pub use unread::UnreadField;
#[cfg(feature = "reconciliation-server")]
pub(crate) use values::Value;

pub(crate) use crate::pair::{LEFT, Pair, RIGHT, SIDES, on_both_sides, pair};
