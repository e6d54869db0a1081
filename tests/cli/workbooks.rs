//! A workbook stays its user's: what they had is as it was, and the answers sort with their rows.

use std::io::{Cursor, Read};

use rust_xlsxwriter::{Format, Formula, Table, TableColumn, Workbook, Worksheet};

use crate::harness::Lab;
use crate::sheets::column;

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
