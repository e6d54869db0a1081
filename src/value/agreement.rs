//! Whether two values are one. Cards, `--must-match`, fused graphs and the matcher all ask here.

use super::code::is_one_code;
use super::form::{Form, Reading};
use super::script::Script;
use super::{identifier, number};

/// Two points this near are one, rounded or converted differently.
const SAME_PLACE_KM: f32 = 0.03;

impl Reading<'_> {
    /// Whether the two may say the same: they are spellings of one value, or dates that overlap.
    pub fn agrees_with(self, other: Self) -> bool {
        self.is_spelling_of(other) || self.form.is_same_date(other.form)
    }

    /// Whether the two are one value, however each is written.
    pub fn is_spelling_of(self, other: Self) -> bool {
        match [self.form, other.form] {
            [Form::Point(a), Form::Point(b)] => a.kilometres_to(b) < SAME_PLACE_KM,
            [Form::Number(_), Form::Number(_)] => {
                self.key == other.key && number::may_be_one_currency(self.exact, other.exact)
            }
            [Form::Identifier, Form::Identifier] => identifier::are_one([self.key, other.key]),
            [Form::Identifier, _] => identifier::is_bare(other.key, self.key),
            [_, Form::Identifier] => identifier::is_bare(self.key, other.key),
            [Form::Text(a), Form::Text(b)] if a == b && a != Script::LATIN => {
                self.exact.split(' ').flat_map(str::bytes).eq(other.exact.split(' ').flat_map(str::bytes))
            }
            [Form::Date { .. } | Form::Span(_), _] | [_, Form::Date { .. } | Form::Span(_)] => self.key == other.key,
            _ => {
                let [a, b] = [self, other].map(|value| if value.exact.is_empty() { value.key } else { value.exact });
                self.key == other.key || a == b || is_one_code([self.key, other.key])
            }
        }
    }
}
