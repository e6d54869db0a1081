use crate::*;
pub(super) fn fetch(_: &str, _: &Input, _: &Selection, _: &dyn Progress) -> Result<Graph> { todo!() }
