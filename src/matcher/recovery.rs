//! Draws comparisons from known parameters, and holds the fit to them.

use fastrand::Rng;

use super::levels::{DateLevel, NameLevel, WordsLevel};
use super::{Classes, Comparisons, Matcher, Outcome, Scale};
use crate::resolve::{Constraints, Partners};

const ENTITIES: u32 = 4000;
const SCALES: [Scale; 3] = [Scale::Name, Scale::Date, Scale::Words];
/// Each entity has a look-alike in each of this many draws, with this probability.
const LOOK_ALIKE_DRAWS: usize = 4;
const LOOK_ALIKE_CHANCE: f32 = 0.5;

/// For each field, some of its levels with their chances.
type Chances = [&'static [(u8, f32)]; 3];

const SAME: Chances = [
    &[(NameLevel::Equal as u8, 0.7), (NameLevel::Typo as u8, 0.2), (NameLevel::MostlyWithin as u8, 0.1)],
    &[(DateLevel::SameDay as u8, 0.85), (DateLevel::NearDay as u8, 0.15)],
    &[(WordsLevel::Equal as u8, 0.6), (WordsLevel::Within as u8, 0.3), (WordsLevel::PartlyShared as u8, 0.1)],
];
const LOOK_ALIKE: Chances = [
    &[(NameLevel::Equal as u8, 0.05), (NameLevel::MostlyWithin as u8, 0.35), (NameLevel::WordReplaced as u8, 0.6)],
    &[(DateLevel::SameDay as u8, 0.02), (DateLevel::NearDay as u8, 0.02), (DateLevel::Differ as u8, 0.96)],
    &[(WordsLevel::Equal as u8, 0.3), (WordsLevel::PartlyShared as u8, 0.2), (WordsLevel::Unlike as u8, 0.5)],
];
const STRANGER: Chances =
    [&[(NameLevel::Unlike as u8, 1.0)], &[(DateLevel::FarApart as u8, 1.0)], &[(WordsLevel::Unlike as u8, 1.0)]];

fn draw(random: &mut Rng, chances: Chances) -> [Outcome; 3] {
    chances.map(|levels| {
        let mut rest = random.f32();
        let drawn = levels.iter().find(|(_, chance)| {
            rest -= chance;
            rest < 0.0
        });
        Outcome::level(drawn.unwrap_or(&levels[0]).0)
    })
}

/// The fitted matcher, and for each pair its probability and whether it is a link.
fn fit(share: f32) -> (Matcher, Vec<(f32, bool)>) {
    let random = &mut Rng::with_seed(7);
    let mut compared = std::collections::BTreeMap::new();
    for left in 0..ENTITIES {
        for _ in 0..LOOK_ALIKE_DRAWS {
            if random.f32() < LOOK_ALIKE_CHANCE {
                compared.insert([left, (left + random.u32(1..ENTITIES)) % ENTITIES], draw(random, LOOK_ALIKE));
            }
        }
        if (left as f32) < share * ENTITIES as f32 {
            compared.insert([left, left], draw(random, SAME));
        }
    }
    let pairs: Vec<[u32; 2]> = compared.keys().copied().collect();
    let data = Comparisons {
        pairs: &pairs,
        outcomes: &compared.into_values().flatten().collect::<Vec<_>>(),
        strangers: &(0..1000).flat_map(|_| draw(random, STRANGER)).collect::<Vec<_>>(),
        classes: &[0, 1].map(|_| Classes {
            first_members: vec![0],
            of_node: vec![0; ENTITIES as usize],
            sizes: vec![ENTITIES],
            namesakes: vec![None],
        }),
        constraints: &Constraints::new([Partners::Learnt; 2]),
        stands_for: 1.0,
    };
    let mut matcher = Matcher::new(SCALES.into(), &data);
    let probabilities = matcher.fit(&data, 20).probabilities;
    (matcher, probabilities.into_iter().zip(pairs.iter().map(|[left, right]| left == right)).collect())
}

fn assert_share_is_recovered(share: f32) {
    let (_, pairs) = fit(share);
    let found = pairs.iter().map(|pair| pair.0).sum::<f32>() / ENTITIES as f32;
    assert!((found - share).abs() < 0.003 + 0.03 * share, "{found} for {share}");
    let wrong = pairs.iter().filter(|&&(probability, is_link)| (probability > 0.5) != is_link).count();
    assert!(wrong as f32 <= 0.01 * ENTITIES as f32, "{wrong} wrong at {share}");
    let sure = || pairs.iter().filter(|pair| pair.0 >= 0.99);
    assert!(sure().filter(|pair| !pair.1).count() * 100 <= sure().count(), "at {share}");
}

#[test]
fn the_share_with_a_partner_is_recovered_where_partners_are_common() {
    [0.5, 0.9, 1.0].into_iter().for_each(assert_share_is_recovered);
}

#[test]
fn the_share_with_a_partner_is_recovered_where_partners_are_rare() {
    [0.0, 0.02, 0.1].into_iter().for_each(assert_share_is_recovered);
}

#[test]
fn the_chances_and_the_weights_are_recovered() {
    for share in [0.1, 0.5, 1.0] {
        let (matcher, _) = fit(share);
        let fields = &matcher.model([0, 0]).fields;
        for (field, levels) in fields.iter().zip(SAME) {
            for &(level, chance) in levels {
                let found = field[usize::from(level)].same;
                assert!((found - chance).abs() < 0.07, "m {found} for {chance} at {share}");
            }
        }
        // Only the differences between the weights of a field are determined.
        let weight = |level: WordsLevel| fields[2][level as usize].against_look_alike;
        let (found, known) =
            (weight(WordsLevel::Equal) - weight(WordsLevel::PartlyShared), ((0.6_f32 / 0.3) / (0.1 / 0.2)).ln());
        assert!((found - known).abs() < 0.7, "weight {found} for {known} at {share}");
    }
}
