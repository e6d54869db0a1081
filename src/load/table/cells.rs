//! Splits CSV and TSV into rows and cells.
//!
//! The `csv` crate takes any quote at the start of a cell for the start of a quoted one, and then joins rows in silence.
//! Here a cell is quoted only if it also ends as one.

/// A row that is not empty.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Row {
    /// Counted from 1.
    pub line: u64,
    /// Trimmed.
    pub cells: Vec<String>,
}

impl Row {
    /// Empty where the row is shorter, or there is no such column.
    pub fn cell(&self, column: Option<usize>) -> &str {
        column.and_then(|at| self.cells.get(at)).map_or("", String::as_str)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The line of a quote that is never closed.
pub(crate) type OpenQuote = u64;

/// The rows of a text. They end after the first error.
pub(crate) struct Rows<'a> {
    rest: &'a str,
    /// `None` for a table of one column.
    separator: Option<char>,
    /// Where rows end with a bare carriage return, a line feed is a part of its cell.
    line_feed_ends_row: bool,
    line: u64,
    /// Those of the first row with any. A quote that spans about as many has swallowed a row.
    tabs_in_row: usize,
    /// Whether padding and empty rows are kept.
    is_verbatim: bool,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: Option<char>) -> Self {
        let first_end = text.trim_start().find(['\r', '\n']).map(|at| &text.trim_start()[at..]).unwrap_or_default();
        let line_feed_ends_row = !first_end.starts_with('\r') || first_end.trim_start_matches('\r').starts_with('\n');
        let mut tabs =
            text.lines().take(if separator == Some('\t') { 100 } else { 0 }).map(|line| line.matches('\t').count());
        let tabs_in_row = tabs.find(|&tabs| tabs > 0).unwrap_or(0);
        Self { rest: text, separator, line_feed_ends_row, tabs_in_row, line: 1, is_verbatim: false }
    }

    /// Every row, with its cells as they are.
    pub fn verbatim(self) -> Self {
        Self { is_verbatim: true, ..self }
    }

    fn trimmed(&self, cell: &'a str) -> &'a str {
        if self.is_verbatim { cell } else { cell.trim() }
    }

    fn ends_row(&self, character: char) -> bool {
        character == '\r' || (character == '\n' && self.line_feed_ends_row)
    }

    fn ends_cell(&self, character: char) -> bool {
        self.ends_row(character) || Some(character) == self.separator
    }

    fn without_padding(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|character| character == ' ' && self.separator != Some(' '))
    }

    /// The content of the quoted cell that comes next, and what follows it. `None` if its quote is only text.
    fn quoted(&self) -> Result<Option<(&'a str, &'a str)>, OpenQuote> {
        let Some(opened) = self.without_padding(self.rest).strip_prefix('"') else { return Ok(None) };
        // TSV has no quoting of its own, so a title such as "Heroes may well start with one.
        let may_be_text = self.separator == Some('\t');
        let mut length = 0;
        loop {
            let Some(at) = opened[length..].find('"') else {
                return if may_be_text { Ok(None) } else { Err(self.line) };
            };
            length += at;
            if !opened[length + 1..].starts_with('"') {
                break;
            }
            length += 2;
        }
        let (content, after) = (&opened[..length], self.without_padding(&opened[length + 1..]));
        let spans_lines = content.contains(['\r', '\n']);
        let ends_as_quoted = after.chars().next().is_none_or(|next| self.ends_cell(next) || next == '\n');
        if may_be_text && spans_lines && content.matches('\t').count() * 2 > self.tabs_in_row {
            Ok(None)
        } else if ends_as_quoted {
            Ok(Some((content, after)))
        } else if spans_lines && !may_be_text {
            Err(self.line)
        } else {
            Ok(None)
        }
    }

    fn cell(&mut self) -> Result<String, OpenQuote> {
        if let Some((content, after)) = self.quoted()? {
            self.rest = after;
            self.line += content.matches(if self.line_feed_ends_row { '\n' } else { '\r' }).count() as u64;
            let cell = self.trimmed(content).replace("\"\"", "\"");
            return Ok(if self.is_verbatim { cell } else { cell.replace("\r\n", "\n") });
        }
        let (cell, after) = self.rest.split_at(self.rest.find(|next| self.ends_cell(next)).unwrap_or(self.rest.len()));
        self.rest = after;
        Ok(self.trimmed(cell).to_owned())
    }

    fn row(&mut self) -> Result<Row, OpenQuote> {
        let mut row = Row { line: self.line, cells: vec![self.cell()?] };
        while let Some(after) = self.separator.and_then(|separator| self.rest.strip_prefix(separator)) {
            self.rest = after;
            row.cells.push(self.cell()?);
        }
        self.rest = self.rest.strip_prefix("\r\n").or_else(|| self.rest.get(1..)).unwrap_or_default();
        self.line += 1;
        Ok(row)
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, OpenQuote>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            match self.row() {
                Ok(row) if row.filled() == 0 && !self.is_verbatim => {}
                Ok(row) => return Some(Ok(row)),
                Err(line) => {
                    self.rest = "";
                    return Some(Err(line));
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::sample::select;

    use super::*;

    #[test]
    fn what_the_csv_crate_writes_is_read_back() {
        let ends = [csv::Terminator::CRLF, csv::Terminator::Any(b'\n'), csv::Terminator::Any(b'\r')];
        let table = vec(vec("[a-zé]([a-z\",;| \n]{0,6}[a-z\"])?", 2..5), 1..6);
        crate::testing::check((table, select(&b"\t,;|"[..]), 0..3_usize), |(mut table, separator, end)| {
            table.insert(0, vec!["id".into(), "name".into()]);
            let mut builder = csv::WriterBuilder::new();
            let mut writer = builder.delimiter(separator).terminator(ends[end]).flexible(true).from_writer(Vec::new());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let read: Vec<_> = Rows::new(&text, Some(separator.into())).map(|row| row.unwrap().cells).collect();
            assert_eq!(read, table, "{text:?}");
        });
    }

    #[test]
    fn stray_quotes_in_tsv_lose_no_row() {
        crate::testing::check(vec("[a-z\" ]{0,6}", 1..8), |titles| {
            let text: String = titles.iter().enumerate().map(|(id, title)| format!("{id}\t{title}\tx\n")).collect();
            let ids: Vec<String> = Rows::new(&text, Some('\t')).map(|row| row.unwrap().cells[0].clone()).collect();
            assert_eq!(ids, Vec::from_iter((0..titles.len()).map(|id| id.to_string())), "{text:?}");
        });
    }
}
