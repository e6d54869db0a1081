//! Reads and edits the XML parts of an xlsx file.

use std::collections::BTreeMap;
use std::io;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};
use rust_xlsxwriter::utility::column_name_to_number;

/// By its name without a prefix.
pub(super) fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = element.attributes().flatten().find(|found| found.key.local_name().as_ref() == name.as_bytes())?;
    Some(quick_xml::escape::unescape(str::from_utf8(&found.value).ok()?).ok()?.into_owned())
}

pub(super) fn without_attribute(element: &BytesStart<'_>, name: &str) -> BytesStart<'static> {
    let mut copy = element.to_owned();
    copy.clear_attributes()
        .extend_attributes(element.attributes().flatten().filter(|kept| kept.key.as_ref() != name.as_bytes()));
    copy
}

pub(super) fn with_attribute(element: &BytesStart<'_>, name: &str, value: &str) -> BytesStart<'static> {
    without_attribute(element, name).with_attributes([(name, value)])
}

/// From one attribute to another, for each element of this name.
pub(super) fn attribute_map(xml: &[u8], name: &str, [key, value]: [&str; 2]) -> io::Result<BTreeMap<String, String>> {
    let mut map = BTreeMap::new();
    rewritten(xml, |event| {
        if let Event::Start(element) = event
            && element.local_name().as_ref() == name.as_bytes()
        {
            map.extend(attribute(&element, key).zip(attribute(&element, value)));
        }
        Vec::new()
    })?;
    Ok(map)
}

/// With what `edit` gives in place of each event. An empty element comes as its start and its end.
pub(super) fn rewritten<'a>(xml: &'a [u8], mut edit: impl FnMut(Event<'a>) -> Vec<Event<'a>>) -> io::Result<Vec<u8>> {
    let (mut reader, mut out) = (Reader::from_reader(xml), Writer::new(Vec::new()));
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event().map_err(io::Error::other)? {
            Event::Eof => return Ok(out.into_inner()),
            event => edit(event).into_iter().try_for_each(|event| out.write_event(event))?,
        }
    }
}

/// Without the empty elements that have an attribute which ends in this `part`'s name.
pub(super) fn without_mentions(xml: &[u8], part: &str) -> io::Result<Vec<u8>> {
    let mut is_dropped = false;
    rewritten(xml, |event| {
        let was_dropped = std::mem::replace(&mut is_dropped, false);
        if let Event::Start(element) = &event {
            is_dropped = element.attributes().flatten().any(|found| found.value.ends_with(part.as_bytes()));
        }
        if is_dropped || was_dropped { Vec::new() } else { vec![event] }
    })
}

/// The column and the line of a reference such as `C7`.
pub(super) fn position(reference: &str) -> Option<(usize, u64)> {
    let (letters, digits) = reference.split_at(reference.find(|character: char| !character.is_ascii_uppercase())?);
    let column = (1..=3).contains(&letters.len()).then(|| column_name_to_number(letters))?;
    Some((column.into(), digits.parse().ok()?))
}
