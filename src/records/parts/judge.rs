//! Says from a survey whether the nodes at the far end of a tie could be parts.

use super::anatomy::Bond;
use super::nodes::NO_TERM;
use super::survey::Survey;
use super::ties::Group;

/// At least this share of the parts have just one owner.
const EXCLUSIVE: f32 = 0.95;
/// Up to this many parts of a kind for each owner, the two go together one to one, but for some exceptions.
const ONE_TO_ONE: f32 = 1.1;
/// Beyond this many, the owner is a collection of the nodes, and they may well be things.
const SEVERAL: f32 = 1.5;
/// An owner has at most this many parts of a kind on average. Names and statements that say so may be more.
const MAX_FAN_OUT: f32 = 8.0;
const MAX_CONFIRMED_FAN_OUT: f32 = 100.0;
/// A name that is not one node's own is still a part if at most this many triples point to it on average.
const MAX_FAN_IN: f32 = 4.0;
/// Where an owner has several nameless nodes, those with more properties than this are things, such as untitled works.
const MAX_FIELDS_OF_SEVERAL: f32 = 3.0;
/// Among fewer nodes, it may be chance that no two owners share one. Five books may well have five authors.
const MIN_UNSHARED: usize = 50;

/// Whether the nodes only carry a value. That is judged first: a thing's name may lie on such a node.
///
/// `is_value_class` says that nodes of their class plainly carry values elsewhere in the graph.
pub(super) fn is_value(group: &Group, survey: &Survey, is_value_class: bool) -> bool {
    if group.tie.is_inverse {
        return survey.is_confirmed && survey.has_one_value && is_held_closely(group, survey);
    }
    if survey.have_all_edges && !survey.is_confirmed && survey.kind.is_none() && !is_value_class {
        // A node with one edge may be a thing, whose name and facts all lie beyond that edge.
        return false;
    }
    let is_anonymous = !survey.naming.are_in_iris && !survey.is_rare;
    if (survey.is_date_or_number && is_anonymous)
        || (survey.has_one_value && survey.is_confirmed && !survey.naming.are_stated)
    {
        // Many things may point to one year, or to one point on the map.
        let is_own = group.exclusive >= EXCLUSIVE;
        return survey.fan_out <= MAX_CONFIRMED_FAN_OUT && (is_own || !survey.has_edges);
    }
    if !survey.has_one_value || !is_held_closely(group, survey) {
        return false;
    }
    let is_single = survey.fan_out <= SEVERAL;
    let is_named = survey.naming.are_distinct
        // What a nameless node points to by one edge may be the thing, and the nameless node an event in its life.
        || (survey.naming.are_stated && !survey.owners.are_stated)
        || (survey.naming.are_likely && !survey.owners.are_stated && !is_single)
        || survey.naming.are_in_iris;
    let is_typed = group.tie.class != NO_TERM;
    let is_only_value = survey.is_confirmed
        || survey.kind.is_some()
        || is_mere_detail(group, survey)
        || is_value_class
        || (is_single
            && is_typed
            && survey.parts >= MIN_UNSHARED
            && survey.owners.are_stated
            && !survey.naming.are_in_iris)
        || (survey.sounds_like_name && !survey.owners.are_stated)
        || (is_single && survey.has_derived_labels);
    !is_named || is_only_value
}

/// The bond of events, roles, statements and other nodes that have no name of their own.
pub(super) fn as_part(group: &Group, survey: &Survey) -> Option<Bond> {
    if !is_held_closely(group, survey) {
        return None;
    }
    let is_single = survey.fan_out <= SEVERAL;
    let (own, owners) = (survey.naming, survey.owners);
    // Where the owners' names are in a known property, the nodes' would be too. Otherwise any distinctive text may be one.
    let is_named = (own.are_stated && !(survey.has_derived_labels && is_single))
        || (own.are_likely && !own.are_stated && survey.kind.is_none() && !(owners.are_stated && is_single))
        || (own.are_in_iris && !own.are_stated);
    let is_thing = is_named || (!is_single && survey.fields > MAX_FIELDS_OF_SEVERAL);
    let is_empty = survey.fields == 0.0 && !group.tie.is_inverse;
    if !survey.is_confirmed && !is_mere_detail(group, survey) && (is_thing || is_empty) {
        return None;
    }
    Some(match survey {
        Survey { is_confirmed: true, .. } => Bond::Value,
        Survey { has_edges: false, .. } if !group.tie.is_inverse => Bond::Value,
        _ if survey.fan_out <= ONE_TO_ONE => Bond::Companion,
        _ => Bond::OneOfSeveral,
    })
}

/// A graph that gives its things a class gives none to an address or a measurement.
fn is_mere_detail(group: &Group, survey: &Survey) -> bool {
    group.tie.class == NO_TERM && survey.are_owners_typed && !survey.has_edges && !group.tie.is_inverse
}

/// Whether each node has one owner, and each owner has few of them.
fn is_held_closely(group: &Group, survey: &Survey) -> bool {
    let limit = if survey.is_confirmed { MAX_CONFIRMED_FAN_OUT } else { MAX_FAN_OUT };
    // A few nodes with no name may be entities of which little is known.
    let is_chance = survey.is_rare && !is_mere_detail(group, survey);
    let is_plausible = !survey.are_peers && !is_chance && (survey.are_owners_described || survey.kind.is_some());
    // A work and its expression may both point to one title.
    let is_own =
        group.exclusive >= EXCLUSIVE || (survey.is_confirmed && !group.tie.is_inverse && survey.fan_in <= MAX_FAN_IN);
    is_own && survey.fan_out <= limit && (survey.is_confirmed || is_plausible)
}
