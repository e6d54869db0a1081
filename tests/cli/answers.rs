//! What a few answers teach about the pairs that no one decided.

use crate::harness::{Lab, Links, truth};
use crate::world::{capitalised, iri, word};

const PAIRS: usize = 300;

/// Names that differ by one word. With "trait" the two are the same, and with "ratio" they are not. The data cannot tell.
fn with_added_words() -> Lab {
    let lab = Lab::new();
    let name = |number: usize| [3001, 7919].map(|step| capitalised(&word(9000 + step * number as u64))).join(" ");
    lab.people("a", 0..PAIRS, |number, _| format!(":name \"{}\"", name(number)));
    lab.people("b", 0..PAIRS, |number, _| {
        format!(":name \"{}{}\"", name(number), ["", " trait", " ratio"][number % 3])
    });
    lab
}

fn is_same(number: usize) -> bool {
    number % 3 < 2
}

/// Answers on the first thirty pairs with an added word. Those of the `slips` are wrong.
fn links_after_answers(lab: &Lab, slips: &[usize]) -> Links {
    let row = |number: usize| {
        let decision = if is_same(number) == slips.contains(&number) { "different" } else { "same" };
        format!("{}\t{}\t{decision}\n", iri("a", number), iri("b", number))
    };
    let rows = String::from_iter((0..45).filter(|number| number % 3 > 0).map(row));
    lab.write("answers.tsv", format!("source\ttarget\tdecision\n{rows}")).link("a.ttl b.ttl --seeds answers.tsv")
}

#[test]
fn thirty_answers_teach_which_added_word_matters() {
    let (lab, expected) = (with_added_words(), truth((0..PAIRS).filter(|&number| is_same(number))));
    assert!(lab.link("a.ttl b.ttl").symmetric_difference(&expected).count() >= PAIRS / 3);
    assert_eq!(links_after_answers(&lab, &[]), expected);
    let explanation =
        lab.ok(&format!("explain a.ttl b.ttl --model none --seeds answers.tsv {} {}", iri("a", 200), iri("b", 200)));
    assert!(explanation.out.contains("What the answers on pairs like this one teach"), "{}", explanation.out);
}

#[test]
fn a_wrong_answer_costs_only_its_own_pair() {
    let expected = truth((0..PAIRS).filter(|&number| is_same(number)));
    assert_eq!(&links_after_answers(&with_added_words(), &[4, 8]) ^ &expected, truth([4, 8]));
}
