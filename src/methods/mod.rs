use crate::*;
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub enum Method { #[default] Sameas }
pub(crate) struct Ranked { pub pair: [u32;2], pub score: f32, pub confidence: f32 }
pub(crate) trait Aligner { fn align(&self, d: &describe::Description, e: Option<&dyn compare::meaning::Embedder>, p: &dyn Progress) -> Result<Vec<Ranked>>; }
impl Method { pub(crate) fn check(self, _: &EmbeddingModel) -> Result<()> { Ok(()) } pub(crate) fn aligner(self) -> Option<Box<dyn Aligner>> { None } }
