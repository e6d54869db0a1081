//! What has become of the links of an earlier run? Each is judged, and the changes are listed.

mod changes;
mod check;
mod report;

pub use self::changes::{Change, ChangeKind, Changes};
pub use self::check::{Check, CheckSummary, CheckedLink, LinkStatus, Merge, check};
