//! How do several methods compare on a folder of pairs?
//!
//! A [`Task`] is one pair with its reference. Whoever runs a method on it hands the links to [`Task::score`], and collects
//! the [`Row`]s as [`Results`].

mod results;
mod task;

pub use self::results::{Cost, Results, Row, Setting};
pub use self::task::Task;
