//! The learnt weights as plain data, to be saved and to be used in another run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fit::against_twin;
use super::{ClassPair, ClassPairModel, LevelModel, LogOdds, Matcher, Scale};

/// What is known of one comparison level.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LevelWeights {
    /// Its name, as [`Scale::level_name`] gives it.
    pub level: String,
    /// Its chance for the same thing.
    pub m: f32,
    /// Its chance for a stranger.
    pub u: f32,
    /// ln(m/s): how far it speaks for the same thing against a look-alike.
    pub against_look_alike: f32,
    /// How far it speaks for a twin. Never above 0.
    pub conflict: f32,
}

impl LevelWeights {
    pub fn is_valid(&self) -> bool {
        [self.m, self.u].iter().all(|chance| *chance > 0.0 && *chance <= 1.0)
            && self.against_look_alike.is_finite()
            && (f32::MIN..=0.0).contains(&self.conflict)
    }
}

/// The weights of one class pair. A field or a level with none keeps its priors.
pub(crate) struct Learnt<'a> {
    pub intercept: f32,
    pub fields: Vec<Option<&'a [LevelWeights]>>,
}

/// How far the classes overlap. Unlike the weights, that holds for one pair of graphs only. A class is known by a name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Priors {
    class_pairs: BTreeMap<String, BTreeMap<String, LogOdds>>,
    other_classes: LogOdds,
    further_partners: [BTreeMap<String, f32>; 2],
}

impl Matcher {
    /// `names` are those of each side's classes.
    pub fn priors(&self, names: &[Vec<String>; 2]) -> Priors {
        let mut class_pairs: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
        for (&[left, right], model) in &self.class_pairs {
            let of_left = class_pairs.entry(names[0][left as usize].clone()).or_default();
            of_left.insert(names[1][right as usize].clone(), model.prior);
        }
        let further = |side: usize| names[side].iter().cloned().zip(self.further_partners[side].clone()).collect();
        Priors { class_pairs, other_classes: self.shared.prior, further_partners: [0, 1].map(further) }
    }

    pub fn take_priors(&mut self, priors: &Priors, names: &[Vec<String>; 2]) {
        for (&[left, right], model) in &mut self.class_pairs {
            let of_left = priors.class_pairs.get(&names[0][left as usize]);
            model.prior =
                *of_left.and_then(|known| known.get(&names[1][right as usize])).unwrap_or(&priors.other_classes);
        }
        self.further_partners = [0, 1].map(|side| {
            names[side].iter().map(|name| priors.further_partners[side].get(name).copied().unwrap_or(0.0)).collect()
        });
    }

    /// The intercept against look-alikes, and each field's levels. With `None`, what all class pairs have in common.
    pub fn learnt(&self, classes: Option<ClassPair>) -> (f32, Vec<Vec<LevelWeights>>) {
        let model = classes.map_or(&self.shared, |classes| self.model(classes));
        let field = |(scale, known): (&Scale, &super::FieldModel)| {
            let level = |(at, known): (usize, &LevelModel)| LevelWeights {
                level: scale.level_name(at),
                m: known.same,
                u: known.stranger,
                against_look_alike: known.against_look_alike,
                conflict: known.conflict,
            };
            known.iter().take(scale.levels().len()).enumerate().map(level).collect()
        };
        (model.coefficients[0], self.scales.iter().zip(&model.fields).map(field).collect())
    }

    /// Takes these weights for good. A fit then only learns how many entities have a partner.
    pub fn fix<'a>(&mut self, learnt: impl Fn(Option<ClassPair>) -> Learnt<'a>) {
        let models = self.class_pairs.iter_mut().map(|(&classes, model)| (Some(classes), model));
        for (classes, model) in models.chain([(None, &mut self.shared)]) {
            model.take(&self.scales, &learnt(classes));
        }
        self.is_fixed = true;
    }
}

impl ClassPairModel {
    fn take(&mut self, scales: &[Scale], learnt: &Learnt<'_>) {
        self.prior.look_alike += learnt.intercept - self.coefficients[0];
        self.coefficients[0] = learnt.intercept;
        for ((field, &scale), levels) in self.fields.iter_mut().zip(scales).zip(&learnt.fields) {
            let (priors, names) = (scale.levels(), scale.level_names());
            for saved in levels.unwrap_or_default() {
                let Some(at) = names.iter().position(|name| *name == saved.level) else { continue };
                field[at] = LevelModel {
                    same: saved.m,
                    stranger: saved.u,
                    against_look_alike: saved.against_look_alike,
                    conflict: saved.conflict,
                    ..against_twin(scale, &priors[at], 0.0)
                };
            }
        }
    }
}
