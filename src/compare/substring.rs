//! DLinker's recursive longest common substring.

/// Only the start of a longer text is compared.
pub(super) const MAX_BYTES: usize = 128;
/// Shorter runs are chance.
const MIN_RUN: usize = 2;

/// The start in `a`, the start in `b` and the length of their longest common substring.
fn longest_common(a: &[u8], b: &[u8]) -> (usize, usize, usize) {
    // Bit `j` of `places[byte]` is set where `b[j]` is that byte, so one step extends every match at once.
    let mut places = [0_u128; 128];
    b.iter().enumerate().for_each(|(at, &byte)| places[usize::from(byte & 127)] |= 1 << at);
    let mut best = (0, 0, 0);
    for start in 0..a.len() {
        if start + best.2 >= a.len() {
            break;
        }
        let (mut ends, mut length) = (places[usize::from(a[start] & 127)], 1);
        while ends != 0 {
            if length > best.2 {
                best = (start, ends.trailing_zeros() as usize + 1 - length, length);
            }
            ends = a.get(start + length).map_or(0, |&byte| ends << 1 & places[usize::from(byte & 127)]);
            length += 1;
        }
    }
    best
}

/// How much of two normalised texts their common substrings cover, from 0 to 1.
///
/// The longest is taken out and the search repeated, `depth` times in all. Remainders with different digits veto.
pub(crate) fn similarity(a: &str, b: &str, depth: usize) -> f32 {
    if a == b {
        return f32::from(!a.is_empty());
    }
    // In a fixed order, because ties between substrings make the search lopsided.
    let mut texts = [a.min(b), a.max(b)].map(|text| {
        let mut bytes = [0; MAX_BYTES];
        let length = text.len().min(MAX_BYTES);
        bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
        (bytes, length)
    });
    let [a, b] = texts.each_mut().map(|(bytes, length)| &mut bytes[..*length]);
    let mut common = 0;
    for _ in 0..depth {
        let (in_a, in_b, length) = longest_common(a, b);
        if length < MIN_RUN {
            break;
        }
        common += length;
        a[in_a..][..length].fill(1);
        b[in_b..][..length].fill(2);
    }
    let [a_digits, b_digits] = [&a, &b].map(|rest| rest.iter().filter(|byte| byte.is_ascii_digit()));
    let is_vetoed = a_digits.clone().next().is_some() && b_digits.clone().next().is_some() && a_digits.ne(b_digits);
    if is_vetoed || common == 0 { 0.0 } else { coverage(common, [a.len(), b.len()]) }
}

/// The mean share of two texts of these `lengths` that so many `common` bytes are.
pub(super) fn coverage(common: usize, lengths: [usize; 2]) -> f32 {
    f32::midpoint(common as f32 / lengths[0] as f32, common as f32 / lengths[1] as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_substring_equals_brute_force() {
        crate::testing::check(("[abc]{0,40}", "[abc]{0,128}"), |(a, b)| {
            let substrings = (0..a.len()).flat_map(|start| (start..=a.len()).map(move |end| start..end));
            let longest = substrings.filter(|span| b.contains(&a[span.clone()])).map(|span| span.len()).max();
            let (in_a, in_b, length) = longest_common(a.as_bytes(), b.as_bytes());
            assert_eq!(length, longest.unwrap_or(0));
            assert_eq!(a[in_a..][..length], b[in_b..][..length]);
        });
    }

    #[test]
    fn order_of_parts_matters_little_and_digits_much() {
        assert!((similarity("piano sonata", "sonata piano", 2) - 11.0 / 12.0).abs() < 1e-6);
        assert!(similarity("symphony no 5", "symphony no 6", 2) < 1e-6);
    }
}
