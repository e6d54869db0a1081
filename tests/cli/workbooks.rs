//! A workbook stays its user's: what they had is as it was, and the answers sort with their rows.

use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{Format, Formula, Note, Table, TableColumn, Workbook, Worksheet};

use crate::harness::Lab;
use crate::sheets::{column, rows};

/// A lab with `in.xlsx`, which has two names and their rooms, and whatever `edit` adds.
fn with_workbook(edit: impl Fn(&mut Worksheet)) -> Lab {
    let (lab, mut workbook) = (Lab::new(), Workbook::new());
    let sheet = workbook.add_worksheet().set_name("It's a list").unwrap();
    sheet.write_row_matrix(0, 0, [["name", "room"], ["Victor Hugo", "a"], ["Jane Austen", "b"]]).unwrap();
    edit(sheet);
    workbook.save(lab.path("in.xlsx")).unwrap();
    lab
}

/// One part of the matched workbook.
fn part(lab: &Lab, name: &str) -> String {
    lab.ok("match in.xlsx library.ttl --model none -o out.xlsx");
    let mut archive = zip::ZipArchive::new(Cursor::new(std::fs::read(lab.path("out.xlsx")).unwrap())).unwrap();
    let mut text = String::new();
    archive.by_name(name).unwrap().read_to_string(&mut text).unwrap();
    text
}

const SHEET: &str = "xl/worksheets/sheet1.xml";

#[test]
fn tables_and_filters_grow_over_the_answers() {
    let lab = with_workbook(|sheet| _ = sheet.autofilter(0, 0, 2, 1).unwrap());
    assert!(part(&lab, SHEET).contains(r#"<autoFilter ref="A1:P3">"#));
    assert!(part(&lab, "xl/workbook.xml").contains("!$A$1:$P$3<"));

    let columns = ["name", "room"].map(|header| TableColumn::new().set_header(header));
    let lab = with_workbook(|sheet| _ = sheet.add_table(0, 0, 2, 1, &Table::new().set_columns(&columns)).unwrap());
    let table = part(&lab, "xl/tables/table1.xml");
    assert_eq!(
        [r#"ref="A1:P3""#, r#"count="16""#, "<tableColumn "].map(|text| table.matches(text).count()),
        [2, 1, 16]
    );
    assert!(table.contains(r#"<tableColumn id="3" name="match_status"/>"#), "{table}");
}

#[test]
fn answers_stand_clear_of_merges_formulas_and_hidden_columns() {
    let status_at = |cell: &str| format!(r#"<c r="{cell}" t="inlineStr"><is><t>match_status"#);
    let lab = with_workbook(|sheet| _ = sheet.merge_range(1, 1, 1, 3, "a", &Format::new()).unwrap());
    assert!(part(&lab, SHEET).contains(&status_at("E1")));

    let lab = with_workbook(|sheet| _ = sheet.write_formula(1, 2, Formula::new("LEN(A2)").set_result(" ")).unwrap());
    assert!(part(&lab, SHEET).contains(&status_at("D1")) && part(&lab, SHEET).contains("LEN(A2)"));
    assert!(lab.ok("match in.xlsx library.ttl --model none").err.contains("no saved values"));

    let lab = with_workbook(|sheet| _ = sheet.set_column_range_hidden(2, 99).unwrap());
    let sheet = part(&lab, SHEET);
    assert!(sheet.contains(r#"min="3" max="16" hidden="0""#) && sheet.contains(r#"min="17" max="100" hidden="1""#));
}

#[test]
fn a_merged_name_is_that_of_each_of_its_rows() {
    let lab = with_workbook(|sheet| _ = sheet.merge_range(1, 0, 2, 0, "Victor Hugo", &Format::new()).unwrap());
    assert_eq!(column(&lab.matched("in.xlsx library.ttl"), "match_id"), ["p31", "p31"]);
}

#[test]
fn early_dates_and_durations_are_read_as_they_are_shown() {
    let lab = with_workbook(|sheet| {
        sheet.write_with_format(1, 1, -18_103, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
        sheet.write_with_format(2, 1, 225.0 / 86_400.0, &Format::new().set_num_format("[h]:mm:ss")).unwrap();
        sheet.write(1_000_000, 25, " ").unwrap();
    });
    std::fs::rename(lab.path("in.xlsx"), lab.path("in.xlsm")).unwrap();
    assert_eq!(column(&lab.matched("in.xlsm library.ttl"), "room"), ["1850-06-07", "0:03:45"]);
}

#[test]
fn numbers_are_written_to_csv_as_they_are_shown() {
    let lab = with_workbook(|sheet| {
        sheet.write_row(0, 2, ["zip", "share", "month"]).unwrap();
        for (column, (number, format)) in (2..).zip([(2134.0, "00000"), (0.25, "0%"), (34_394.0, "mmm-yy")]) {
            sheet.write_with_format(1, column, number, &Format::new().set_num_format(format)).unwrap();
        }
    });
    let text = lab.ok("match in.xlsx library.ttl --model none").out;
    assert!(text.starts_with('\u{feff}') && text.contains("Victor Hugo,a,02134,25%,1994-03,"), "{text}");
}

/// A workbook whose list has no header, with a comment on it and a formula on another sheet that refers to it.
fn with_headless_list() -> Lab {
    let (lab, mut workbook) = (Lab::new(), Workbook::new());
    let list = workbook.add_worksheet().set_name("List").unwrap();
    list.write_column(0, 0, ["Victor Hugo", "Jane Austen", "Herman Melville"]).unwrap();
    list.insert_note(0, 0, &Note::new("ask Ann")).unwrap();
    workbook.add_worksheet().write_formula(0, 0, Formula::new("LEN(List!A1)").set_result("11")).unwrap();
    workbook.save(lab.path("in.xlsx")).unwrap();
    lab
}

fn parts(lab: &Lab, file: &str) -> Vec<(String, Vec<u8>)> {
    let mut archive = zip::ZipArchive::new(Cursor::new(std::fs::read(lab.path(file)).unwrap())).unwrap();
    let numbers = 0..archive.len();
    let read = |number: usize| {
        let (mut part, mut bytes) = (archive.by_index(number).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        (part.name().unwrap().to_string(), bytes)
    };
    numbers.map(read).collect()
}

#[test]
fn a_list_with_no_header_stays_as_it_is_and_gets_its_answers_on_a_new_sheet() {
    let lab = with_headless_list();
    assert!(part(&lab, "xl/workbook.xml").contains("name=\"List matched\""));
    let is_list_of_sheets = |name: &str| name.contains("workbook.xml") || name.contains("Content_Types");
    let written = parts(&lab, "out.xlsx");
    assert!(parts(&lab, "in.xlsx").iter().all(|part| is_list_of_sheets(&part.0) || written.contains(part)));
    assert_eq!(column(&lab.matched("out.xlsx library.ttl"), "match_label")[..2], ["Victor Hugo", "Jane Austen"]);
}

#[test]
fn a_data_model_is_kept_and_the_chain_of_calculations_is_not() {
    let lab = with_workbook(|_| ());
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let more = [("xl/model/item.data", &b"\0\xff<"[..]), ("xl/calcChain.xml", b"<calcChain><c r=\"D2\"/></calcChain>")];
    for (name, bytes) in parts(&lab, "in.xlsx").into_iter().chain(more.map(|(name, bytes)| (name.into(), bytes.into())))
    {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    lab.write("in.xlsx", archive.finish().unwrap().into_inner());
    assert!(part(&lab, SHEET).contains("match_status"));
    let written = parts(&lab, "out.xlsx");
    assert!(written.contains(&(more[0].0.into(), more[0].1.into())) && written.iter().all(|part| part.0 != more[1].0));
}

#[test]
#[ignore = "needs LibreOffice"]
fn libreoffice_sorts_the_answers_with_their_rows_and_recalculates() {
    let in_libreoffice = |lab: Lab| {
        lab.ok("match in.xlsx library.ttl --model none -o out.xlsx");
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/libreoffice.py");
        let outcome = lab.run(&format!("/usr/bin/python3 {script} out.xlsx"));
        assert_eq!(outcome.status, Some(0), "{}", outcome.err);
        serde_json::from_str::<Vec<String>>(&outcome.out).unwrap()
    };
    let add_lengths = |sheet: &mut Worksheet| {
        sheet
            .write(0, 2, "length")
            .unwrap()
            .write(1, 0, "Victor Hugo")
            .unwrap()
            .write(2, 0, "Herman Melville")
            .unwrap();
        (1..3).for_each(|row| _ = sheet.write_formula(row, 2, &*format!("LEN(A{})", row + 1)).unwrap());
    };
    let table = Table::new().set_columns(&["name", "room", "length"].map(|name| TableColumn::new().set_header(name)));
    for is_table in [true, false] {
        let sheets = in_libreoffice(with_workbook(|sheet| {
            add_lengths(sheet);
            if is_table { sheet.add_table(0, 0, 2, 2, &table) } else { sheet.autofilter(0, 0, 2, 2) }.unwrap();
        }));
        let sorted = rows(&sheets[0]);
        assert_eq!(column(&sorted, "name"), ["Herman Melville", "Victor Hugo"]);
        assert_eq!(column(&sorted, "match_label"), column(&sorted, "name"));
        assert_eq!(column(&sorted, "length"), ["15", "11"]);
    }
    let sheets = in_libreoffice(with_headless_list());
    assert_eq!([&sheets[0], &sheets[1]], ["Victor Hugo\nJane Austen\nHerman Melville\n", "11\n"]);
    assert_eq!(column(&rows(&sheets[2]), "match_status"), ["match"; 3]);
}
