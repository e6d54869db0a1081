//! What an entity points to tells it from its namesakes, and explains the words that a name adds.

use crate::harness::{Lab, assert_f1, truth};
use crate::planted::{Job, coined, label};
use crate::world::{Person, iri};

#[test]
fn namesakes_are_linked_by_their_friends_however_many_they_are() {
    let lab = Lab::new();
    // From 400 up, all have one of two names. Those from 500 up have no partner.
    for (side, unmatched) in [("a", 500..1000), ("b", 1000..1500)] {
        lab.people(side, (0..500).chain(unmatched), |number, person| {
            let random = &mut fastrand::Rng::with_seed(number as u64);
            let friends = [0; 3].map(|_| format!("<{}>", iri(side, random.usize(..400)))).join(", ");
            let name = if number < 400 { person.name } else { Person::new(5000 + number % 2).name };
            format!(":name {name:?} ; :knows {friends}")
        });
    }
    let found = lab.link("a.ttl b.ttl");
    assert!(found.is_subset(&truth(0..500)), "{} links", found.len());
    assert_f1(&found, &truth(0..500), 0.99);
}

#[test]
fn a_term_may_add_the_word_that_the_other_has_in_its_parent() {
    let concept = |name: &str| format!("a <http://www.w3.org/2004/02/skos/core#Concept> ; {}", label(name));
    let under = |side: &str, parent: usize, name: &str| {
        format!("{} ; <http://www.w3.org/2004/02/skos/core#broader> <{}>", concept(name), iri(side, parent))
    };
    let (muscle, organ) = (0, 1);
    let mut job = Job::new(|number| match ["muscle", "organ"].get(number) {
        Some(name) => [concept(name), concept(name)],
        None => ["a", "b"].map(|side| under(side, number % 2, &coined(number))),
    });
    for name in ["trapezius", "iliopsoas"] {
        job = job.same(under("a", muscle, name), under("b", muscle, &format!("{name} muscle")));
    }
    job.different(under("a", organ, "tongue"), under("b", muscle, "tongue muscle")).holds();
}

#[test]
fn a_college_is_not_a_namesake_of_its_town() {
    let place = |side: &str, name: &str, county: usize| format!("{} ; :county <{}>", label(name), iri(side, county));
    let mut job = Job::new(|number| {
        ["a", "b"].map(|side| format!("{} ; :founded {}", place(side, &coined(number), number % 50), 1000 + 3 * number))
    });
    // The source has a college in each of these towns, and the target a parish of the town's name in the same county.
    for town in 100..103 {
        let college = place("a", &format!("{} College", coined(town)), town % 50);
        job = job.different(format!("{college} ; :town <{}>", iri("a", town)), place("b", &coined(town), town % 50));
    }
    job.holds();
}

#[test]
fn two_neighbours_with_each_others_partners_do_not_turn_a_slight_lead_into_certainty() {
    let lab = Lab::new();
    // Each even work has the next as its sequel. The target's page counts are a little off.
    // From 400 up the two have one title, and each one's pages are those of the other.
    for side in ["a", "b"] {
        lab.people(side, 0..440, |number, _| {
            let title = coined(if number < 400 { number } else { number & !1 });
            let counted = if side == "a" {
                number
            } else if number < 400 {
                number + number % 3
            } else {
                number ^ 1
            };
            let sequel = if number % 2 == 0 { format!("; :sequel <{}>", iri(side, number + 1)) } else { String::new() };
            format!("{} ; :pages {} {sequel}", label(&title), 200 + counted % 100 * 3)
        });
    }
    let sure = lab.link("a.ttl b.ttl --min-confidence 0.9");
    assert!(sure.is_subset(&truth(0..440)) && sure.is_superset(&truth(0..400)), "{} links", sure.len());
}
