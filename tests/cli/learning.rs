//! What a job shows of its own words and codes, with no list or hint to say so.

use crate::harness::{Lab, assert_f1, pairs, truth};
use crate::planted::{Job, coined, label};
use crate::world::{Person, iri};

#[test]
fn a_word_that_tells_siblings_apart_counts_and_one_that_a_graph_adds_everywhere_does_not() {
    // Ten houses have an annexe, "zut", in both graphs. The target ends every address with "Orb".
    let address = |number: usize, is_annexe: bool| {
        let street = format!("{} {}{}", coined(number), number % 40 + 1, if is_annexe { " zut" } else { "" });
        [label(&street), label(&format!("{street} Orb"))]
    };
    let mut job =
        Job::new(|number| if number < 20 { address(number / 2, number % 2 == 1) } else { address(number, false) });
    for number in 500..504 {
        let ([annexe, _], [_, house]) = (address(number, true), address(number, false));
        job = job.different(annexe, house);
    }
    job.holds();
}

#[test]
fn a_short_form_that_one_graph_always_writes_is_its_long_form() {
    let forms = [["KdG", "Kodelugesof"], ["Vr", "Vurimatel"], ["TBH", "Tamu Belos Hiren"]];
    Job::new(|number| forms[number % 3].map(|form| label(&format!("{} {form}", coined(number)))))
        .different(label(&format!("{} KdG", coined(500))), label(&format!("{} Vurimatel", coined(500))))
        .holds();
}

#[test]
fn a_code_that_is_unique_and_shared_by_hundreds_is_a_key() {
    let lab = Lab::new();
    // From 300 up, the names have nothing in common. The source's 400 has the name of the target's 401.
    let locus =
        |number: usize| format!("Zm{:02}g{:07}", number % 12, fastrand::Rng::with_seed(number as u64).u32(..9_999_999));
    for (side, numbers) in [("a", 0..401), ("b", 0..700)] {
        lab.people(side, numbers, |number, _| {
            let named = match (side, number) {
                ("a", 400) => 401,
                ("a", 300..) => number + 5000,
                _ => number,
            };
            format!(":name {:?} ; :{side}Locus {:?}", coined(named), locus(number))
        });
    }
    assert_eq!(lab.link("a.ttl b.ttl"), truth(0..401));
}

#[test]
fn a_model_number_in_a_field_agrees_with_one_in_a_title() {
    let lab = Lab::new();
    let model = |number: usize| format!("KX{}T", fastrand::Rng::with_seed(number as u64).u32(10_000..99_999));
    let maker = |number: usize| format!("{} {}", coined(number % 5), coined(10 + number % 7));
    lab.people("a", 0..100, |number, _| format!(":title \"{} kettle\" ; :model {:?}", maker(number), model(number)));
    lab.people("b", 50..200, |number, _| format!(":title \"{} {} kettle\"", maker(number), model(number)));
    assert_eq!(lab.link("a.ttl b.ttl"), truth(50..100));
}

#[test]
fn records_that_are_one_string_each_are_deduplicated() {
    let lab = Lab::new();
    // The first hundred people are there twice, in another order and without their town.
    lab.people("a", (0..400).chain(1000..1100), |number, _| {
        let Person { name, town, motto, .. } = Person::new(number % 1000);
        label(&if number < 1000 { format!("{name}, {motto}, {town}") } else { format!("{motto}, {name}") })
    });
    let twice = |number: usize| {
        let [own, copy] = [number, number + 1000].map(|number| iri("a", number));
        (own.clone().min(copy.clone()), own.max(copy))
    };
    assert_f1(&pairs(&lab.ok("dedupe a.ttl --format tsv").out), &(0..100).map(twice).collect(), 0.97);
}
