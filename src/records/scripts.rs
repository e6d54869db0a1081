//! Which script do a graph's names use?

use rustc_hash::FxHashMap;
use unicode_script::{Script, UnicodeScript};

use super::{Description, Side};

const SAMPLED_NAMES: usize = 1000;

/// The script that most names begin in.
fn usual_script(side: &Side) -> Option<&'static str> {
    let mut counts: FxHashMap<&'static str, usize> = FxHashMap::default();
    for name in side.candidates().step_by(side.len() / SAMPLED_NAMES + 1).filter_map(|node| side.label_fact(node)) {
        let is_specific = |script: &Script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown);
        if let Some(script) = side.written(name).chars().map(|character| character.script()).find(is_specific) {
            *counts.entry(script.full_name()).or_default() += 1;
        }
    }
    counts.into_iter().max_by_key(|&(script, count)| (count, script)).map(|(script, _)| script)
}

/// The usual script of each side's names, if they differ.
pub(crate) fn distant_scripts(description: &Description) -> Option<[&'static str; 2]> {
    let scripts = [usual_script(&description.sides[0])?, usual_script(&description.sides[1])?];
    (scripts[0] != scripts[1]).then_some(scripts)
}
