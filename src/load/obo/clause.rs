//! One line of an OBO file: a tag and its value.

/// `tag: value {modifiers} ! comment`, without the comment.
pub(super) struct Clause<'a> {
    pub tag: &'a str,
    /// With its escapes.
    value: &'a str,
    /// What stands between the braces.
    modifiers: &'a str,
}

/// The characters that no backslash escapes, with their offsets.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    text.char_indices().filter(move |&(_, character)| {
        let is_plain = !is_escaped;
        is_escaped = is_plain && character == '\\';
        is_plain && !is_escaped
    })
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next().map(|escaped| match escaped {
            'n' => '\n',
            't' => '\t',
            'W' => ' ',
            other => other,
        }),
        character => Some(character),
    })
    .collect()
}

/// The tags whose values are not quoted, so that a quote or an exclamation mark may be part of them.
const FREE_TEXTS: [&str; 2] = ["name", "comment"];

/// `text` up to its modifiers or its comment, and the modifiers.
fn split_trailer(text: &str, is_free_text: bool) -> (&str, &str) {
    let mut is_quoted = false;
    for (at, character) in unescaped(text) {
        is_quoted ^= character == '"' && !is_free_text;
        let (before, rest) = text.split_at(at);
        let is_apart = before.ends_with(char::is_whitespace);
        // Chemical names have braces too, but no `key=value` in them.
        let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).map(|(braced, _)| braced);
        let modifiers = braced.filter(|braced| is_apart && braced.contains(if is_free_text { "=\"" } else { "=" }));
        if !is_quoted
            && (modifiers.is_some() || (character == '!' && (is_apart || !(is_free_text || before.contains("://")))))
        {
            return (before.trim(), modifiers.unwrap_or_default());
        }
    }
    (text.trim(), "")
}

impl<'a> Clause<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let is_tag = |tag: &str| !tag.is_empty() && tag.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        match line.split_once(':') {
            Some((tag, value)) if is_tag(tag.trim_end()) => {
                let (value, modifiers) = split_trailer(value, FREE_TEXTS.contains(&tag.trim_end()));
                Ok(Self { tag: tag.trim_end(), value, modifiers })
            }
            _ => Err("expected \"tag: value\" or a stanza such as [Term]".into()),
        }
    }

    /// The value of a modifier such as `cardinality`.
    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        let mut modifiers = self.modifiers.split(',').filter_map(|modifier| modifier.split_once('='));
        modifiers.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().trim_matches('"'))
    }

    pub fn text(&self) -> String {
        unescape(self.value)
    }

    /// The words before any quote.
    pub fn words(&self) -> Vec<String> {
        self.value.split_whitespace().take_while(|word| !word.starts_with('"')).map(unescape).collect()
    }

    /// The text in quotes, and the word after it.
    pub fn quoted(&self) -> Result<(String, &'a str), String> {
        let mut quotes = unescaped(self.value).filter(|&(_, character)| character == '"').map(|(at, _)| at);
        let (Some(start), Some(end)) = (quotes.next(), quotes.next()) else {
            return Err(format!("{} needs a text between two quotes", self.tag));
        };
        Ok((unescape(&self.value[start + 1..end]), self.value[end + 1..].split_whitespace().next().unwrap_or_default()))
    }
}
