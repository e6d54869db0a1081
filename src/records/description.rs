//! The records of both graphs of a job.

use super::interpretation::Interpretation;
use super::layout::{Layout, Whole};
use super::lexicon::{Lexicon, LexiconBuilder};
use super::outline::Outline;
use super::request::{Request, outlines};
use super::selection::Selection;
use super::side::{Kind, Side};
use super::terms::{self, Sort};
use super::{facts, overlap};
use crate::Result;
use crate::pair::{Pair, RIGHT, SIDES};
use crate::statistics::Key;
use crate::store::Graph;

/// What the two sides of a job are. The driver states it once, and nothing else guesses it.
#[derive(Clone)]
pub(crate) enum JobKind {
    /// Two whole graphs.
    TwoGraphs,
    /// One graph on both sides, whose duplicates are sought.
    OneGraph,
    /// A short list on the left, and on the right what was found for it in a large graph.
    LookUp(Whole),
    /// One query of the service on the left, and what was found for it. It is too little to learn weights from.
    Query(Whole),
    /// A share of each of two large graphs, as one Spark task sees them.
    Partition(Whole),
}

impl JobKind {
    /// Where the right side is only a part of its graph, what is known of the whole.
    pub fn whole(&self) -> Option<&Whole> {
        match self {
            Self::TwoGraphs | Self::OneGraph => None,
            Self::LookUp(whole) | Self::Query(whole) | Self::Partition(whole) => Some(whole),
        }
    }
}

/// All that the later stages know of the two graphs. Its sides are indexed by `LEFT` and [`RIGHT`].
pub(crate) struct Description {
    pub kind: JobKind,
    pub sides: [Side; 2],
    pub lexicon: Lexicon,
    /// Pairs that are one IRI. They are evidence for their neighbours, and never output. Sorted by right node.
    pub identical: Vec<Pair>,
}

/// One graph as the right side, with nothing on the left.
pub(crate) struct Alone {
    pub description: Description,
    /// Without the counts that follow from the description.
    pub layout: Layout,
    pub outline: Outline,
}

impl Alone {
    pub fn new(request: Request<'_>, ignored: &[String]) -> Result<Self> {
        let (nothing, all) = (Graph::from_iter([]), Selection::default());
        let (outlines, _) = outlines(&[Request::of(&nothing, &all), request], &[], ignored, None)?;
        let mut lexicon = LexiconBuilder::new();
        let interpretations = outlines.each_ref().map(|outline| Interpretation::of(outline, None, &mut lexicon));
        let description = Description::of(&outlines, &interpretations, lexicon, JobKind::TwoGraphs);
        let [_, outline] = outlines;
        let parts = outline.parts.classes();
        let members = outline.classes.sizes.iter().map(|(&class, &size)| (outline.graph.text(class).to_owned(), size));
        let layout = Layout { members: members.collect(), parts, ..interpretations[RIGHT].layout(&outline) };
        Ok(Self { description, layout, outline })
    }
}

impl Description {
    /// `links` are those that the user or the data gives, by their IRIs in either order.
    pub fn new(requests: [Request<'_>; 2], links: &[[&str; 2]], ignored: &[String], kind: JobKind) -> Result<Self> {
        let layouts = [None, kind.whole().map(|whole| &*whole.layout)];
        let (outlines, chosen) = outlines(&requests, links, ignored, layouts[RIGHT])?;
        let mut lexicon = LexiconBuilder::new();
        let mut interpretations = SIDES.map(|side| Interpretation::of(&outlines[side], layouts[side], &mut lexicon));
        if !matches!(kind, JobKind::OneGraph) {
            Interpretation::find_unnamed_points(
                &mut interpretations,
                &outlines,
                layouts.map(|known| known.is_none()),
                &lexicon,
            );
        }
        let mut description = Self::of(&outlines, &interpretations, lexicon, kind);
        description.sides.iter_mut().zip(chosen).for_each(|(side, ids)| side.choose(ids));
        Ok(description)
    }

    fn of(
        outlines: &[Outline; 2],
        interpretations: &[Interpretation; 2],
        mut lexicon: LexiconBuilder,
        kind: JobKind,
    ) -> Self {
        let literals =
            SIDES.map(|side| overlap::plain_literals(&outlines[side], &interpretations[side], lexicon.len()));
        let overlap = match kind {
            JobKind::OneGraph => overlap::Overlap::within_one_graph(outlines),
            _ => overlap::Overlap::of(outlines, interpretations, &mut lexicon),
        };
        let mut sides = SIDES.map(|side| {
            let shared = facts::Shared {
                literal_there: &literals[1 - side],
                iri_values: overlap.iri_values[side].clone(),
                code_values: overlap.code_values[side].clone(),
                is_flat_there: interpretations[1 - side].is_flat(&outlines[1 - side]),
                compare_initials: interpretations.iter().any(|interpretation| interpretation.abbreviates_names),
            };
            facts::side(&outlines[side], &interpretations[side], &shared, &mut lexicon)
        });
        let languages = terms::common_languages(sides.each_ref().map(Side::name_languages));
        for side in SIDES {
            overlap.settled[side].iter().for_each(|&node| sides[side].is_candidate[node as usize] = false);
            sides[side].languages.clone_from(&languages);
        }
        Self { kind, sides, lexicon: lexicon.finish(), identical: overlap.identical }
    }

    pub fn is_one_graph(&self) -> bool {
        matches!(self.kind, JobKind::OneGraph)
    }

    pub fn is_partition(&self) -> bool {
        matches!(self.kind, JobKind::Partition(_))
    }

    /// See [`JobKind::whole`].
    pub fn whole(&self) -> Option<&Whole> {
        self.kind.whole()
    }

    /// For each side that is only a part of its graph, how many entities of the whole graph have this. Otherwise 0.
    pub fn frequencies(&self, key: Key) -> [u32; 2] {
        self.whole().map_or([0, 0], |whole| whole.statistics.frequencies(key))
    }

    /// How many entities of the right graph are not in its excerpt.
    pub fn left_out(&self) -> usize {
        self.whole().map_or(0, |whole| whole.layout.entities.saturating_sub(self.sides[RIGHT].len()))
    }

    pub fn kinds(&self, pair: Pair) -> [Kind; 2] {
        SIDES.map(|side| self.sides[side].kinds[pair[side] as usize])
    }

    /// Whether both are terms of a vocabulary. A vocabulary may well model some of its terms as individuals.
    pub fn are_terms(&self, pair: Pair) -> bool {
        let sorts = SIDES.map(|side| self.sides[side].sorts[pair[side] as usize]);
        sorts.iter().all(|sort| sort.is_term()) || sorts.contains(&Sort::BareClass)
    }

    /// Whether one of the two is said to have no known name.
    pub fn is_one_anonymous(&self, pair: Pair) -> bool {
        SIDES.into_iter().any(|side| self.sides[side].anonymous.contains(&pair[side]))
    }

    /// How many IRIs two different graphs both use.
    pub fn shared_iris(&self) -> usize {
        if self.is_one_graph() { 0 } else { self.identical.len() }
    }

    pub fn has_edges(&self) -> bool {
        self.sides.iter().all(|side| !side.edges.items().is_empty())
    }
}
