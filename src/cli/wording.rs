//! The library's errors and choices, in the terms of the command line.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use sameas::{Error, PropertySetting, Remedy};
use strum::{EnumMessage, IntoEnumIterator};

/// An error's message, with the flag that it is about or that avoids it.
pub fn message(error: &Error) -> String {
    let flag = match error.cause() {
        Error::UnknownProperty { setting: PropertySetting::Ignored, .. } => "--ignore-property: ",
        Error::UnknownProperty { setting: PropertySetting::MustMatch, .. } => "--must-match: ",
        Error::UnknownProperty { setting: PropertySetting::Key, .. } => "--key: ",
        Error::UnknownProperty { setting: PropertySetting::Authorship, .. } => "--authorship: ",
        Error::UnknownProperty { setting: PropertySetting::Brought, .. } => "--bring: ",
        _ => "",
    };
    let remedy = match error.remedy() {
        Some(Remedy::NameEncoding) => "Name the file's encoding with --encoding, such as latin1.",
        Some(Remedy::NameSyntax) => "For a graph, --syntax overrides the extension.",
        Some(Remedy::NameIdColumn) => "Name the column with --id-column.",
        Some(Remedy::NameSheet) => "Name one sheet with --sheet.",
        Some(Remedy::NameColumn) => "Name a column by its header.",
        Some(Remedy::IgnoreIds) => "Name another column with --id-column, or pass --id-column none.",
        Some(Remedy::Dedupe) => "To find its duplicates, run `sameas dedupe`.",
        Some(Remedy::NameTypeProperty) => {
            "If another property gives the classes, name it with --source-type-property or --target-type-property."
        }
        Some(Remedy::ListMembers) => "Pass --clusters without -o, for a row for each member.",
        Some(Remedy::NameGraph) => "Name the graph with --source-graph or --target-graph.",
        Some(Remedy::NameAuthorship) => "Name its property with --authorship.",
        Some(Remedy::UseAsSeeds) => "Give this file to --seeds, and name a new one.",
        Some(Remedy::UseModel) => "Leave out --model none.",
        Some(Remedy::ServeModel) => "Serve it and pass --model URL, or pass --model none.",
        Some(Remedy::NoModel) => "To link without a model, pass --model none.",
        Some(Remedy::NoChatModel) => "Link without --llm.",
        Some(Remedy::DefaultMethod) => "Leave out --method.",
        Some(Remedy::GiveSeeds) => "Give some with --seeds.",
        _ => return format!("{flag}{error}"),
    };
    format!("{flag}{}. {remedy}", error.to_string().trim_end_matches('.'))
}

/// Parses one of the library's enums by its name, and gives its documentation as help.
pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: IntoEnumIterator + EnumMessage + Into<&'static str> + Copy + Send + Sync + 'static,
{
    let possible = |value: T| PossibleValue::new(value.into()).help(value.get_documentation().unwrap_or_default());
    PossibleValuesParser::new(T::iter().map(possible))
        .try_map(|name| T::iter().find(|&value| value.into() == name).ok_or("no such choice"))
}
