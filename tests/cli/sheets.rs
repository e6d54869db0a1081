//! `match`: a sheet in, and the same sheet out.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::{LIBRARY, Lab, NOTICE, pairs};
use crate::world::{Person, iri};

pub type Row = BTreeMap<String, String>;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");

fn cells(text: &str) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_deserialize().map(Result::unwrap).collect()
}

/// The rows below the header of a matched CSV file.
pub fn rows(text: &str) -> Vec<Row> {
    let mut all = cells(text).into_iter().skip_while(|row| !row.contains(&"match_status".to_owned()));
    let header = all.next().unwrap();
    all.map(|row| header.iter().cloned().zip(row).collect()).collect()
}

pub fn column(rows: &[Row], name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].replace(NOTICE, "").replace(LIBRARY, "")).collect()
}

/// Writes a matched sheet again with these `(row, column, text)` cells.
pub fn corrected(text: &str, edits: &[(usize, &str, &str)]) -> Vec<u8> {
    let mut all = cells(text);
    let header = all.iter().position(|row| row.contains(&"match_status".to_owned())).unwrap();
    for &(row, name, text) in edits {
        let at = all[header].iter().position(|own| own == name).unwrap();
        all[header + 1 + row][at] = text.into();
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    all.iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

impl Lab {
    #[track_caller]
    pub fn matched(&self, arguments: &str) -> Vec<Row> {
        rows(&self.ok(&format!("match {arguments} --model none")).out)
    }

    fn with_loans() -> Self {
        let lab = Self::new();
        lab.write("loans.csv", include_str!("../../examples/loans.csv"));
        lab
    }
}

const AUTHORS: &str = "loans.csv bibliotheque.ttl --column author";

#[test]
fn every_row_keeps_its_cells_and_gets_an_answer() {
    let lab = Lab::with_loans();
    let summary = lab.json(&format!("match {AUTHORS} --bring lieu --model none -o out.csv"));
    let (before, after) = (cells(&lab.read("loans.csv")), cells(&lab.read("out.csv")));
    assert_eq!(before, Vec::from_iter(after.iter().map(|row| row[..4].to_vec())));
    let rows = rows(&lab.read("out.csv"));
    assert_eq!(
        column(&rows, "match_status"),
        ["match", "match", "match", "match", "possible", "none", "match", "match", "none"]
    );
    let ids = column(&rows, "match_id");
    assert_eq!([&ids[..4], &ids[5..]].concat(), ["a5f2", "a5f2", "a3d8", "a7b0", "", "a26e | a8a4", "a6f1", ""]);
    let mut namesakes = [ids[4].clone(), column(&rows, "match_2_id")[4].clone()];
    namesakes.sort();
    assert_eq!(namesakes, ["a3d8", "a7b0"]);
    assert_eq!(rows[0]["match_reason"], "Same name. Same birth date (1802 / 26 février 1802).");
    assert_eq!([&rows[0]["match_naissance_lieu"], &rows[0]["match_label"]], ["Besançon", "Hugo, Victor"]);
    // The title is the book's, and the year its author's.
    assert_eq!(summary["sheets"][0]["with"], json!(["born"]));
    lab.fails(&format!("match {AUTHORS} --bring place --model none"), 1, &["--bring", "naissance lieu"]);
    lab.fails("match loans.csv bibliotheque.ttl --column painter", 1, &["no column painter", "shelfmark, title"]);
    lab.fails(&format!("match {AUTHORS} -o out.ttl"), 2, &[".xlsx"]);
    lab.fails(&format!("match {AUTHORS} -o loans.csv"), 2, &["replace"]);
}

#[test]
fn a_book_is_not_matched_with_its_author() {
    let rows = Lab::with_loans().matched("loans.csv library.ttl");
    let matches = rows.iter().filter(|row| row["match_status"] == "match");
    assert!(matches.clone().count() >= 5 && matches.clone().all(|row| row["match_label"] == row["Title"]), "{rows:#?}");
}

#[test]
fn lists_as_people_keep_them_give_the_same_answers() {
    let lab = Lab::new();
    let lists = [
        "name\nVictor Hugo\nNobody Known\nJane Austen\n",
        "Victor Hugo\nNobody Known\nJane Austen",
        "Hugo, Victor\nKnown, Nobody\nAusten, Jane\n",
        "Our authors in 2026\n\nWriter\nVictor Hugo\nNobody Known\nJane Austen\n",
        "Our authors\nName\nHugo, Victor\nKnown, Nobody\nAusten, Jane\n",
        "\u{feff}NAME\r\n Victor Hugo \r\nNobody Known\r\nJane Austen\r\n",
        "sep=,\nName\nVictor Hugo\nNobody Known\n\"Austen, Jane\"\n",
        "id,name\n7,Victor Hugo\n7,Nobody Known\n,Jane Austen\n",
        "First name\tLast name\nVictor\tHugo\nNobody\tKnown\nJane\tAusten\n",
    ];
    for list in lists {
        assert_eq!(
            column(&lab.write("list.csv", list).matched("list.csv library.ttl"), "match_id"),
            ["p31", "", "p76"],
            "{list}"
        );
    }
    let out = lab
        .write("list.csv", "name;born\n Victor Hugo ;1802\n\n\"Austen,\nJane\";\n")
        .ok("match list.csv library.ttl --model none")
        .out;
    assert!(out.contains("\n Victor Hugo ;1802;match;") && out.contains(";\n\"Austen,\nJane\";;match;"), "{out}");
    lab.write("list.csv", "name,born\nHugo, Victor,1802\nJane Austen,1775\n").fails(
        "match list.csv library.ttl",
        1,
        &["list.csv:2"],
    );
    assert_eq!(column(&lab.matched("list.csv library.ttl --lenient"), "match_status"), ["none", "match"]);
}

#[test]
fn a_name_on_twelve_rows_with_twelve_shelfmarks_matches_twelve_times() {
    let lab = Lab::new();
    lab.people("b", 0..20, |_, person| format!(":name {:?}", person.name));
    let numbers = Vec::from_iter([3; 12].into_iter().chain(4..20));
    let row = |(at, &number): (usize, &usize)| format!("{},{}\n", Person::new(number).name, Person::new(500 + at).town);
    let rows = lab
        .write("list.csv", format!("name,shelf\n{}", String::from_iter(numbers.iter().enumerate().map(row))))
        .matched("list.csv b.ttl");
    assert_eq!(column(&rows, "match_id"), Vec::from_iter(numbers.iter().map(|&number| iri("b", number))));
    assert!(rows.iter().all(|row| row["match_confidence"].parse::<f64>().unwrap() > 0.9), "{rows:#?}");
}

#[test]
fn corrections_hold_in_the_same_sheet_in_next_months_and_as_seeds() {
    let lab = Lab::with_loans();
    let first = lab.ok(&format!("match {AUTHORS} --model none")).out;
    let son = format!("{NOTICE}a7b0");
    let edits = [
        (4, "match_id", son.as_str()),
        (4, "match_status", "Match"),
        (7, "match_status", "no"),
        (8, "match_id", "a9d5"),
    ];
    lab.write("january.csv", corrected(&first, &edits));
    let again = "january.csv bibliotheque.ttl --column author";
    lab.ok(&format!("match {again} --model none -o again.csv"));
    for rows in [lab.matched(again), lab.matched("again.csv bibliotheque.ttl --column author")] {
        assert_eq!([4, 7, 8].map(|row| column(&rows, "match_id")[row].clone()), ["a7b0", "", "a9d5"]);
        assert_eq!(rows.iter().filter(|row| row["match_reason"] == "Decided by a person.").count(), 3);
    }
    assert_eq!(cells(&lab.read("again.csv"))[2], cells(&first)[2], "the answers are replaced where they stand");

    lab.write(
        "february.csv",
        "Title,Born,Author\nEmma,1775,\"Austen, Jane\"\nLetters,,Alexandre Dumas\nOdes,1802,Victor Hugo\n",
    );
    let rows = lab.matched("february.csv bibliotheque.ttl --column author --seeds january.csv");
    assert_eq!(column(&rows, "match_id"), ["", "a7b0", "a5f2"]);
    assert_ne!(rows[2]["match_reason"], "Decided by a person.");

    let links = pairs(&lab.ok("link loans.csv bibliotheque.ttl --seeds january.csv --model none --format tsv").out);
    assert!(links.iter().any(|link| link.1.ends_with("a9d5")) && links.iter().all(|link| !link.1.ends_with("a6f1")));
    lab.ok("link loans.csv bibliotheque.ttl --seeds january.csv --model none -o decided.sssom.tsv");
    assert_eq!(column(&lab.matched(&format!("{AUTHORS} --seeds decided.sssom.tsv")), "match_id")[8], "a9d5");

    for (edit, cause) in
        [((0, "match_id", "urn:nobody"), "no entity urn:nobody"), ((0, "match_status", "perhaps"), "perhaps")]
    {
        lab.write("wrong.csv", corrected(&first, &[edit]));
        lab.fails("match wrong.csv bibliotheque.ttl --column author --model none", 1, &["wrong.csv:4", cause]);
    }
}

#[test]
fn corrections_of_version_1_are_read() {
    let rows = Lab::new().matched(&format!("{DATA}/corrected-v1.csv library.ttl"));
    assert_eq!(column(&rows, "match_id"), ["p18", "", "p76"]);
}

#[test]
fn no_text_of_the_target_becomes_a_formula() {
    let lab = Lab::new();
    lab.write("b.csv", "id,name,note\n=A1,=Ada Lovelace,@SUM(1)\n2,Alan Turing,-3\n")
        .write("list.csv", "name\nAda Lovelace\nAlan Turing\n");
    let rows = lab.matched("list.csv b.csv --bring note");
    assert_eq!(
        [&rows[0]["match_id"], &rows[0]["match_label"], &rows[0]["match_note"]],
        ["'=A1", "'=Ada Lovelace", "'@SUM(1)"]
    );
    assert_eq!([&rows[1]["match_id"], &rows[1]["match_note"]], ["2", "-3"]);
}

#[test]
fn a_workbook_is_read_as_its_table_would_be() {
    let lab = Lab::with_loans();
    lab.ok(&format!("match {AUTHORS} --model none -o out.xlsx"));
    let bytes = std::fs::read(lab.path("out.xlsx")).unwrap();
    lab.ok(&format!("match {AUTHORS} --model none -o out.xlsx"));
    assert!(bytes == std::fs::read(lab.path("out.xlsx")).unwrap(), "the same job gives the same file");
    assert_eq!(lab.matched("out.xlsx bibliotheque.ttl --column author"), lab.matched(AUTHORS));
    lab.write("cut.xlsx", &bytes[..bytes.len() / 2]).fails("match cut.xlsx library.ttl", 1, &["cut.xlsx", "cut off"]);
    lab.write("text.xlsx", "name\nAda\n").fails("link text.xlsx library.ttl", 1, &["text.xlsx", "no xlsx"]);
    lab.fails("dedupe out.xlsx --sheet 2", 1, &["no sheet 2", "Sheet1"]);
}

#[test]
#[ignore = "needs openpyxl and odfpy"]
fn workbooks_keep_all_that_they_have_for_an_independent_reader() {
    let lab = Lab::new();
    lab.write("b.csv", "id,name,born\n1,=Ada Lovelace,1915-12-10\n2,Alan Turing,1912-06-23\n3,Alan Turing,1961-02-03\n4,Grace Hopper,1906-12-09\n");
    let python = |arguments: &str| {
        let outcome = lab.run(&format!("python3 {DATA}/workbooks.py {arguments}"));
        assert_eq!(outcome.status, Some(0), "{}", outcome.err);
        serde_json::from_str::<Value>(&outcome.out).unwrap_or_default()
    };
    python("write");
    lab.fails("match people.xlsx b.csv -o out.csv", 2, &["Staff & guests, More", "--sheet"]);
    for name in ["people.xlsx", "people.ods"] {
        let summary = lab.json(&format!("match {name} b.csv --model none -o out.xlsx"));
        assert_eq!([0, 1].map(|sheet| summary["sheets"][sheet]["matched"].clone()), [2, 1], "{name}");
        let (before, after) = (python("read people.xlsx"), python("read out.xlsx"));
        for (sheet, cells) in before.as_object().unwrap() {
            // Of an ods file, only the values are copied.
            let kept = |cell: &Value| if name.ends_with("xlsx") { cell.clone() } else { json!([cell[0], cell[1]]) };
            for (place, cell) in
                cells.as_object().unwrap().iter().filter(|(_, cell)| name.ends_with("xlsx") || cell[1] != "f")
            {
                assert_eq!(kept(&after[sheet][place]), kept(cell), "{name} {sheet} {place}");
            }
        }
        let staff = &after["Staff & guests"];
        assert_eq!(
            [3, 4, 5, 7].map(|row| staff[format!("E{row}")][0].clone()),
            ["match_status", "match", "match", "none"]
        );
        assert_eq!([&staff["F5"][0], &staff["G4"][0], &staff["G4"][1]], ["2", "=Ada Lovelace", "s"]);
        let links = lab.link(&format!("{name} b.csv"));
        assert_eq!((links.len(), lab.link(&format!("{name} b.csv --sheet more")).len()), (3, 1));
    }
    lab.ok("match people.xlsx b.csv --model none -o out.xlsx");
    python("set out.xlsx F5 3");
    lab.ok("match out.xlsx b.csv --model none -o again.xlsx");
    let staff = &python("read again.xlsx")["Staff & guests"];
    assert_eq!([&staff["F5"][0], &staff["I5"][0]], ["3", "Decided by a person."]);
    assert_eq!(lab.matched("people.xlsx b.csv --sheet 2")[0]["Name"], "'=Ada Lovelace");
}
