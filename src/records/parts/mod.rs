//! Which nodes of a graph are things, and which are only their parts?
//!
//! A name, an identifier, a time-span, an event, a role or a statement belongs to one thing and has no identity of its
//! own. That shows in the shape of the graph, whatever its vocabulary:
//!
//! 1. `ties` groups the edges by their property, their direction and the class that they lead to.
//! 2. `survey` measures the nodes at the far end of each group.
//! 3. `judge` says from those figures whether such nodes could be parts.
//! 4. `owners` gives each of them to the thing that it is closest to, and drops the groups that lost.
//!
//! The result is an [`Anatomy`]: a short list of rules, by which `fold` reads each thing's record.

mod anatomy;
mod judge;
mod learn;
mod nodes;
mod owners;
mod survey;
mod ties;

pub use anatomy::PartClass;
pub(super) use anatomy::Rules;
pub(crate) use anatomy::{Anatomy, Bond};
pub(super) use learn::{Overruled, learn};
pub(super) use nodes::{NO_TERM, Nodes, Purpose, Tie};
pub(crate) use owners::MAX_DEPTH;
