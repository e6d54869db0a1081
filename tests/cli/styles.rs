//! Writes the same facts in the ways that different communities model them.

use std::fmt::Write as _;

use crate::world::{self, Person, iri};

pub const PREFIXES: &str = "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix crm: <http://www.cidoc-crm.org/cidoc-crm/> .
@prefix bf: <http://id.loc.gov/ontologies/bibframe/> .
@prefix mads: <http://www.loc.gov/mads/rdf/v1#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix schema: <https://schema.org/> .
@prefix : <http://example.org/model#> .
";

/// Templates for a thing `$s` with the name `$v`. `$a` and `$b` are new nodes.
pub const NAMES: [&str; 9] = [
    "$s rdfs:label $v .",
    "$s crm:P1_is_identified_by $a . $a a crm:E33_E41_Linguistic_Appellation ; crm:P2_has_type :t300404670 ; crm:P190_has_symbolic_content $v .",
    "$s xl:prefLabel $a . $a a xl:Label ; xl:literalForm $v .",
    "$s bf:title $a . $a a bf:Title ; bf:mainTitle $v .",
    "$s :hasName $a . $a a :PersonalName ; :literalName $v .",
    "$s :appellation $a . $a a :Appellation ; rdfs:label $v .",
    "$s :q1 $a . $a a :C1 ; :q2 rdfs:label ; :q3 $v .",
    "$a a crm:E41_Appellation ; :identifies $s ; rdf:value $v .",
    "$a a rdf:Statement ; rdf:subject $s ; rdf:predicate rdfs:label ; rdf:object $v .",
];

/// Templates for a thing `$s` whose property `$p`, called `$n`, has the value `$v`. `$e` is one node for each thing.
pub const FACTS: [&str; 12] = [
    "$s :$n $v .",
    "$s :says $a . $a a :Note ; :sort :$n ; :content $v .",
    "$s :$n $a . $a a :Claim ; :$n-is $v ; :rank :Normal ; :source :register .",
    "$a a rdf:Statement ; rdf:subject $s ; rdf:predicate :$n ; rdf:object $v .",
    "$s :$n $a . $a rdf:first $v ; rdf:rest rdf:nil .",
    "$s schema:additionalProperty $a . $a a schema:PropertyValue ; schema:name \"$n\" ; schema:value $v .",
    "$s :$n $a . $a a schema:Role ; :$n $v .",
    "$e a :Event ; :about $s ; :$n $a . $a a :Detail ; rdf:value $v .",
    "$s :details $e . $e a :Details ; :$n $v .",
    "$a a :Event-$n ; :concerns $s ; :outcome $b . $b a :Outcome ; :is $v .",
    "$s crm:P140i_was_attributed_by $a . $a a crm:E13_Attribute_Assignment ; crm:P2_has_type :$n ; crm:P141_assigned $v .",
    "$s :$n $a . $a rdf:value $v .",
];

/// How one graph is modelled.
#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    pub name: usize,
    pub fact: usize,
    /// Whether the new nodes are blank.
    pub is_blank: bool,
}

impl Style {
    pub fn random(random: &mut fastrand::Rng) -> Self {
        Self { name: random.usize(..NAMES.len()), fact: random.usize(..FACTS.len()), is_blank: random.u8(..4) == 0 }
    }

    /// People with a name, a birth date, a town, a motto and a club, and those clubs. Every seventh is a John Smith.
    pub fn write(self, side: &str, numbers: std::ops::Range<usize>) -> String {
        let (mut text, mut nodes) = (PREFIXES.to_owned(), 0);
        let node = |number: usize| {
            if self.is_blank { format!("_:n{number}") } else { format!("<{}>", iri(side, 1_000_000 + number)) }
        };
        let mut state = |template: &str, thing: usize, property: &str, value: String| {
            nodes += 2;
            let places = [
                ("$s", format!("<{}>", iri(side, thing))),
                ("$a", node(nodes)),
                ("$b", node(nodes + 1)),
                ("$e", node(500_000 + thing)),
            ];
            let template = places.iter().fold(template.to_owned(), |text, (place, node)| text.replace(place, node));
            writeln!(text, "{}", template.replace("$n", property).replace("$v", &value)).unwrap();
        };
        for number in numbers {
            let Person { name, born: [year, month, day], town, motto } = Person::new(number);
            let name = if number % 7 == 0 { "John Smith".into() } else { name };
            state("$s a :Person .", number, "", String::new());
            state(NAMES[self.name], number, "", format!("{name:?}"));
            let facts = [
                ("born", format!("\"{year}-{month:02}-{day:02}\"")),
                ("town", format!("{town:?}")),
                ("motto", format!("{motto:?}")),
                ("club", format!("<{}>", iri(side, CLUBS.start + number % CLUBS.len()))),
            ];
            facts.into_iter().for_each(|(property, value)| state(FACTS[self.fact], number, property, value));
        }
        for club in CLUBS {
            state("$s a :Club .", club, "", String::new());
            state(
                NAMES[self.name],
                club,
                "",
                format!("\"{} Club\"", world::capitalised(&world::word(7919 * club as u64))),
            );
        }
        text
    }
}

/// The numbers of the clubs, which both graphs have.
pub const CLUBS: std::ops::Range<usize> = 9000..9012;
