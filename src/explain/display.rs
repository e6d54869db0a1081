//! An explanation as text.

use std::fmt::{Display, Formatter, Result};

use super::{Entity, Explanation, shortened};

const MAX_VALUE_CHARACTERS: usize = 70;

impl Display for Entity {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let class = self.class.as_ref().map(|class| format!(" ({class})")).unwrap_or_default();
        write!(out, "{}{class}  <{}>", shortened(&self.label, MAX_VALUE_CHARACTERS), self.iri)
    }
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let ([first, second], others, rivals) = if self.is_of_clusters {
            (["first ", "second"], "from the other members of their clusters", "Other candidates")
        } else {
            (["source", "target"], "taken by rivals", "Nearest rivals")
        };
        writeln!(
            out,
            "{first}  {}\n{second}  {}\n\n{} Confidence {:.3}.\n",
            self.source, self.target, self.verdict, self.confidence
        )?;
        writeln!(out, "{:>+8.2}  any pair of these classes", self.start)?;
        for evidence in &self.evidence {
            let [source, target] = [&evidence.source, &evidence.target]
                .map(|(property, value)| format!("{property}: {}", shortened(value, MAX_VALUE_CHARACTERS)));
            let signals = format!("{}: {}", evidence.signals.join(", "), evidence.level);
            if evidence.source.1.is_empty() && evidence.target.1.is_empty() {
                writeln!(out, "{:>+8.2}  [{signals}]", evidence.weight)?;
            } else {
                writeln!(out, "{:>+8.2}  {source}\n{:10}{target}  [{signals}]", evidence.weight, "")?;
            }
        }
        writeln!(out, "{:>+8.2}  = log-odds from the evidence", self.log_odds)?;
        writeln!(out, "{:>+8.2}  {others}", self.rivals_take)?;
        writeln!(out, "{:>+8.2}  for the chance of a twin", self.twins_take)?;
        writeln!(out, "{:>+8.2}  = final log-odds", self.log_odds + self.rivals_take + self.twins_take)?;
        if !self.rivals.is_empty() {
            writeln!(out, "\n{rivals}\nlog-odds  confidence")?;
        }
        self.rivals.iter().try_for_each(|rival| {
            let (side, entity) =
                if rival.source.iri == self.source.iri { (second, &rival.target) } else { (first, &rival.source) };
            writeln!(out, "{:>+8.2}{:>12.3}  {side} {entity}", rival.log_odds, rival.confidence)
        })
    }
}
