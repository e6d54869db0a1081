//! One line of an OBO file: a tag and its value.

/// `tag: value {modifiers} ! comment`, without the modifiers and the comment.
pub(super) struct Clause<'a> {
    pub tag: &'a str,
    /// With its escapes.
    value: &'a str,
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

/// `text` up to its modifiers or its comment.
fn without_trailer(text: &str) -> &str {
    let mut is_quoted = false;
    for (at, character) in unescaped(text) {
        is_quoted ^= character == '"';
        // Chemical names have braces too, but no `key="value"` in them.
        let starts_trailer = character == '!' || (character == '{' && text[at..].contains("=\""));
        if starts_trailer && !is_quoted && text[..at].ends_with(char::is_whitespace) {
            return text[..at].trim();
        }
    }
    text.trim()
}

impl<'a> Clause<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let is_tag = |tag: &str| !tag.is_empty() && tag.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        match line.split_once(':') {
            Some((tag, value)) if is_tag(tag.trim_end()) => {
                Ok(Self { tag: tag.trim_end(), value: without_trailer(value) })
            }
            _ => Err("expected \"tag: value\" or a stanza such as [Term]".into()),
        }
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
