//! Choosing the best few of many scored items.

/// Keeps the `count` entries with the highest scores, in no order. Ties go to the lower number.
pub(crate) fn keep_best(scored: &mut Vec<(u32, f32)>, count: usize) {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, by_score);
        scored.truncate(count);
    }
}

/// Adds an entry to a list that need keep only its `count` best. After a clear-out, gives the score to beat.
pub(crate) fn push_best(scored: &mut Vec<(u32, f32)>, entry: (u32, f32), count: usize) -> Option<f32> {
    scored.push(entry);
    (scored.len() > 2 * count + 8).then(|| {
        keep_best(scored, count);
        scored.iter().map(|entry| entry.1).fold(f32::MAX, f32::min)
    })
}

/// For each of the `count` nodes of a `side`, the `N` highest scores of its pairs, or 0 where it has fewer.
pub(crate) fn highest<const N: usize>(
    count: usize,
    side: usize,
    scored: impl Iterator<Item = ([u32; 2], f32)>,
) -> Vec<[f32; N]> {
    let mut highest = vec![[0.0; N]; count];
    scored.for_each(|(pair, score)| rank_among(&mut highest[pair[side] as usize], score));
    highest
}

/// Puts a score in its place among the `highest`, of which the last drops out.
pub(crate) fn rank_among(highest: &mut [f32], mut score: f32) {
    for kept in highest {
        (*kept, score) = (kept.max(score), kept.min(score));
    }
}

/// The highest score comes first, and of equal ones the lower number.
pub(crate) fn by_score(a: &(u32, f32), b: &(u32, f32)) -> std::cmp::Ordering {
    // As one integer, which compares without a branch. Its upper half sorts as `total_cmp` does, in reverse.
    let rank = |&(number, score): &(u32, f32)| {
        let bits = score.to_bits();
        u64::from(if score.is_sign_negative() { bits } else { bits ^ (u32::MAX >> 1) }) << 32 | u64::from(number)
    };
    rank(a).cmp(&rank(b))
}
