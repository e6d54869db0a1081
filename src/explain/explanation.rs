//! An explanation as plain data.

use serde::Serialize;

use crate::records::Side;
use crate::store::iri::local_name;

/// What a piece of evidence shows, whatever its weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    /// The two entities agree in this.
    Agrees,
    /// They are close in this, but not equal.
    Near,
    /// They differ in this.
    Differs,
    /// It only repeats other evidence, or corrects the sum.
    Neutral,
}

/// What the graphs say about a pair, with corresponding properties in one row.
#[derive(Debug, Clone, Serialize)]
pub struct Card {
    /// The source and the target.
    pub entities: [Entity; 2],
    /// Names come first. Then come the rows that differ, those that agree, and those that only one side fills.
    pub rows: Vec<CardRow>,
    /// How many further rows there are.
    pub more_rows: usize,
}

/// A property of the source, of the target, or of both.
#[derive(Debug, Clone, Serialize)]
pub struct CardRow {
    /// The source's and the target's property, in words. One may be empty.
    pub properties: [String; 2],
    /// Their values. Those that the other side lacks come first.
    pub values: [Vec<CardValue>; 2],
    /// How many further values each side has.
    pub more_values: [usize; 2],
    /// It is [`Finding::Near`] where one side only has more values, and [`Finding::Neutral`] where nothing is compared.
    pub finding: Finding,
    /// Whether these are the entities' names.
    pub is_name: bool,
}

/// A value or a neighbour.
#[derive(Debug, Clone, Serialize)]
pub struct CardValue {
    /// As the graph wrote it, or what the neighbour is called.
    pub text: String,
    /// Whether the other side of its row has it too, or a neighbour that is linked to it.
    pub is_shared: bool,
}

/// An entity, for a person to recognise.
#[derive(Debug, Clone, Serialize)]
pub struct Entity {
    /// Its IRI.
    pub iri: String,
    /// What its graph calls it. One with no name is called by its class and a neighbour.
    pub label: String,
    /// The last part of its class's IRI.
    pub class: Option<String>,
    /// Its class in words.
    pub class_label: Option<String>,
}

impl Entity {
    pub(crate) fn of(side: &Side, node: u32) -> Self {
        Self {
            iri: side.iri(node).to_owned(),
            label: side.title(node),
            class: side.kind_iri(side.kinds[node as usize]).map(|class| local_name(class).to_owned()),
            class_label: side.class_words(node),
        }
    }
}

/// One thing that two entities share or differ in.
#[derive(Debug, Clone, Serialize)]
pub struct Evidence {
    /// The source's property and value. Both are empty for evidence that no one value holds.
    pub source: (String, String),
    /// The target's property and value.
    pub target: (String, String),
    /// How the two compare, in words.
    pub level: String,
    /// What it adds to the log-odds.
    pub weight: f64,
    /// The signals that saw it.
    pub signals: Vec<&'static str>,
    /// Whether the two agree in this, or differ.
    pub finding: Finding,
    /// That, in plain words.
    pub sentence: String,
    /// Whether it compares the names.
    pub is_of_names: bool,
}

/// The signal of the last remark, where a pair is weighed against a look-alike and strangers take the rest.
pub(super) const STRANGERS: &str = "strangers";

impl Evidence {
    /// Points that come from no one field.
    pub(super) fn remark(signal: &'static str, level: &str, sentence: &str, weight: f32) -> Self {
        Self {
            source: Default::default(),
            target: Default::default(),
            level: level.into(),
            weight: weight.into(),
            signals: vec![signal],
            finding: Finding::Neutral,
            sentence: sentence.into(),
            is_of_names: false,
        }
    }
}

/// Another candidate for the source or the target.
#[derive(Debug, Clone, Serialize)]
pub struct Rival {
    /// Its source.
    pub source: Entity,
    /// Its target.
    pub target: Entity,
    /// The log-odds from its own evidence.
    pub log_odds: f64,
    /// The probability that it is a link.
    pub confidence: f64,
}

/// Why a pair is a link, or is not. It prints as a table.
#[derive(Debug, Clone, Serialize)]
pub struct Explanation {
    /// The entity of the source graph.
    pub source: Entity,
    /// The entity of the target graph.
    pub target: Entity,
    /// Whether the pair is among the links.
    pub is_linked: bool,
    /// Why, in a sentence.
    pub verdict: String,
    /// What agrees, what differs and what competes, in plain words.
    pub reason: String,
    /// The probability of a link. For a pair that no signal proposed, what it would have had.
    pub confidence: f64,
    /// The log-odds of two entities of these classes with no evidence and no other partner. Where a look-alike is the
    /// likelier way to be different, it is that of two entities that look alike.
    pub start: f64,
    /// Strongest first.
    pub evidence: Vec<Evidence>,
    /// The start plus the weights of the evidence.
    pub log_odds: f64,
    /// Whether the pair is judged with the rest of its clusters, as in `dedupe` and `cluster`.
    pub is_of_clusters: bool,
    /// What other candidates for the two entities take from that. In clusters, what the other members add or take.
    pub rivals_take: f64,
    /// What the chance of a twin takes: an entity that passes for the partner. The rest is the log-odds of the confidence.
    pub twins_take: f64,
    /// The nearest rivals.
    pub rivals: Vec<Rival>,
    /// The two records side by side.
    pub card: Option<Card>,
}
