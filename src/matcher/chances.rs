//! m and u: the chance of each level for the same thing and for a stranger.

use super::levels::{Given, MAX_LEVELS};
use super::priors::Level;
use super::{Comparisons, Outcome, Scale};

/// The prior m is worth this many links, and the prior u this many pairs.
const PRIOR_LINKS: f64 = 10.0;
const PRIOR_STRANGERS: f64 = 1000.0;
/// A pair less likely than this is not counted as a link at all.
pub(super) const NEGLIGIBLE: f32 = 1e-3;

/// A number for each level of a field.
pub(super) type Table = [f64; MAX_LEVELS + 1];

fn add(counts: &mut Table, outcome: Outcome, weight: f64) {
    if let Some((level, upper)) = outcome.split() {
        counts[level] += weight * f64::from(1.0 - upper);
        counts[level + 1] += weight * f64::from(upper);
    }
}

fn normalised(levels: &[Level], chance: fn(&Level) -> f32) -> Table {
    let total: f32 = levels.iter().map(chance).sum();
    std::array::from_fn(|at| levels.get(at).map_or(0.0, |level| f64::from(chance(level) / total)))
}

/// The mean under a Dirichlet prior that is worth `strength` observations.
fn posterior(counts: &Table, prior: &Table, strength: f64) -> Table {
    let total = counts.iter().sum::<f64>() + strength;
    std::array::from_fn(|level| (counts[level] + strength * prior[level]) / total)
}

pub(super) fn prior_same(levels: &[Level]) -> Table {
    normalised(levels, |level| level.same)
}

/// For each field, the expected number of links at each level among these pairs.
pub(super) fn count_links(
    data: &Comparisons<'_>,
    indexes: &[usize],
    probabilities: &[f32],
    fields: usize,
) -> Vec<Table> {
    let mut counts = vec![Table::default(); fields];
    for &index in indexes.iter().filter(|&&index| probabilities[index] > NEGLIGIBLE) {
        for (counts, &outcome) in counts.iter_mut().zip(data.row(index)) {
            add(counts, outcome, probabilities[index].into());
        }
    }
    counts
}

/// m for one field of one class pair. The links of the other class pairs, `all` less its `own`, are its prior.
pub(super) fn same(prior: &Table, own: &Table, all: &Table) -> Table {
    let others = std::array::from_fn(|level| (all[level] - own[level]).max(0.0));
    // A fraction of one link says little, and would mostly confirm itself.
    let own = own.map(|count| count * count / (count + 1.0));
    posterior(&own, &posterior(&others, prior, PRIOR_LINKS), PRIOR_LINKS)
}

pub(super) fn sum<'a>(counts: impl Iterator<Item = &'a Vec<Table>>, fields: usize) -> Vec<Table> {
    let mut sums = vec![Table::default(); fields];
    for counts in counts {
        sums.iter_mut().flatten().zip(counts.iter().flatten()).for_each(|(sum, count)| *sum += count);
    }
    sums
}

/// u for each field, from the pairs that were drawn at random.
///
/// Given the `probabilities` of the candidates, those that are no links count too.
pub(super) fn strangers(scales: &[Scale], data: &Comparisons<'_>, probabilities: Option<&[f32]>) -> Vec<Table> {
    let [left, right] = data.totals();
    let drawn = data.strangers.chunks(scales.len());
    let stands_for = (left * right - data.pairs.len() as f64).max(0.0) / drawn.len().max(1) as f64;
    // A query has no sample of strangers. Nearly all of them would be at the levels that are commonest by the priors.
    let supposed = if drawn.len() == 0 { stands_for } else { 0.0 };
    let supposed =
        |scale: &Scale| normalised(&scale.levels(), |level| level.stranger.powi(2)).map(|share| share * supposed);
    let mut counts: Vec<Table> = scales.iter().map(supposed).collect();
    // A candidate stands for itself and for its mirror image.
    let candidates = probabilities
        .unwrap_or_default()
        .iter()
        .enumerate()
        .map(|(index, link)| (data.row(index), 2.0 * f64::from(1.0 - link)));
    for (outcomes, stands_for) in drawn.map(|outcomes| (outcomes, stands_for)).chain(candidates) {
        for (counts, &outcome) in counts.iter_mut().zip(outcomes) {
            // A common value brings its own chance, so it counts only toward the total.
            if outcome.chance() > 0.0 {
                counts[MAX_LEVELS] += stands_for;
            } else {
                add(counts, outcome, stands_for);
            }
        }
    }
    let table = |(scale, counts): (&Scale, &Table)| {
        let prior = normalised(&scale.levels(), |level| level.stranger);
        // Too few strangers share a name to show what else they share.
        match (scale.given(), probabilities) {
            (Some(Given::NamesAgree), None) => prior,
            (Some(Given::NamesAgree), Some(_)) => posterior(counts, &prior, PRIOR_LINKS),
            _ => posterior(counts, &prior, PRIOR_STRANGERS),
        }
    };
    let mut tables: Vec<Table> = scales.iter().zip(&counts).map(table).collect();
    // Neighbours do not repeat a name, so a namesake by chance shares as few of them as any other stranger.
    let neighbours = |given: Given| scales.iter().position(|&scale| scale == Scale::Neighbours(given));
    if let (Some(of_namesakes), Some(of_others), None) =
        (neighbours(Given::NamesAgree), neighbours(Given::NoNameInCommon), probabilities)
    {
        tables[of_namesakes] = tables[of_others];
    }
    tables
}
