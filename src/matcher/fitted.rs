//! The numbers of the model that `benches/fit.py` fits. Their values are in `fitted.json`.

use std::sync::LazyLock;

/// Names a file to use in place of the one that is built in. The fitting tool tries its values this way.
const OVERRIDE: &str = "SAMEAS_FITTED";

#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fitted {
    /// Look-alikes for each entity, before anything is learnt.
    pub look_alikes: f64,
    /// A conflict in up to this share of the links is put down to twins. Beyond that, the field is unreliable.
    pub tolerated_conflicts: f64,
    /// How much a pair counts as a look-alike although no link shows that it is one.
    pub unproven: f32,
    /// How firmly the weights against look-alikes keep to their priors.
    pub precision: f64,
    /// Where two classes overlap in full, what is left over has fewer look-alikes than the rest, by this much in log-odds.
    pub left_over: f32,
    /// The share of the likeness of two records that their closest names have. The cosines have the rest.
    pub cover_share: f32,
    /// The grades of text that a lead of 1 over the other candidates adds.
    pub grades_per_lead: f32,
    /// Where names overlap: what each grade of text is worth, and the grade that is worth nothing.
    pub overlap_slope: f32,
    pub overlap_neutral: f32,
    /// What these levels of names say against a pair, in log-odds.
    pub name_adds_words: f32,
    pub name_partly_shared: f32,
    pub name_word_replaced: f32,
    /// What a code that only the two share says for a pair.
    pub unique_code: f32,
    /// What two texts of a property with no word in common say against a pair.
    pub unlike_words: f32,
}

pub(crate) static FITTED: LazyLock<Fitted> = LazyLock::new(|| {
    let tried = std::env::var_os(OVERRIDE).map(|path| std::fs::read_to_string(path).expect("a file of fitted numbers"));
    serde_json::from_str(tried.as_deref().unwrap_or(include_str!("fitted.json"))).expect("the fitted numbers")
});
