//! Codes that are written with and without their punctuation.

/// In a code with this many digits, a group may have lost its leading zeros.
const MIN_PADDED_DIGITS: usize = 5;

/// Whether two keys are one code, with and without its punctuation: ZR751 and ZR-75-1, but not A-1-23 and A-12-3.
pub(crate) fn is_one_code([a, b]: [&str; 2]) -> bool {
    let ends_alike = a.bytes().next() == b.bytes().next() && a.bytes().last() == b.bytes().last();
    ends_alike && a != b && (joins(a, b) || joins(b, a)) && a.contains(|character: char| character.is_ascii_digit())
}

/// Whether joining some of the words of `split` gives `joined`.
pub(super) fn joins(split: &str, joined: &str) -> bool {
    let may_pad = joined.bytes().filter(u8::is_ascii_digit).count() >= MIN_PADDED_DIGITS;
    let mut rest = joined;
    for word in split.split(' ') {
        rest = rest.trim_start_matches(' ');
        let unpadded = || rest.trim_start_matches('0').strip_prefix(word).filter(|_| may_pad);
        let Some(after) = rest.strip_prefix(word).or_else(unpadded) else { return false };
        rest = after;
    }
    rest.is_empty()
}
