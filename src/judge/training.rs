//! Writes what the judge sees, for `benches/judge.py` to train it on.

use std::fmt::Write;

use super::case::starting_point;
use super::features::Features;
use super::hearing::Hearing;
use crate::pair::SIDES;

/// Names the file to write.
const VARIABLE: &str = "SAMEAS_FEATURES";

/// One row for each pair that is judged: its two IRIs, the log-odds that the trees correct, how far their support
/// and their objections count, and its features.
pub(super) fn write_features_if_asked(hearing: &Hearing<'_>) {
    let Some(path) = std::env::var_os(VARIABLE) else { return };
    let names = Vec::from_iter(Features::labels(hearing).into_iter().map(|label| label.name));
    let (mut table, mut features) =
        (format!("left\tright\tstart\tsupport\tobjection\t{}", names.join("\t")), Features::default());
    for (place, entry) in hearing.shortlist.iter().enumerate().filter(|&(place, _)| hearing.is_ruled_on(place)) {
        let [left, right] = SIDES.map(|side| hearing.case.description.sides[side].iri(entry.pair[side]));
        let [support, objection] = hearing.trust(entry);
        _ = write!(table, "\n{left}\t{right}\t{:.3}\t{support:.3}\t{objection:.3}", starting_point(entry.log_odds));
        features.of(hearing, place).iter().for_each(|value| _ = write!(table, "\t{value:.4}"));
    }
    std::fs::write(path, table).expect("a file for the features");
}
