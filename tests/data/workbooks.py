"""Writes and reads workbooks for tests/cli/sheets.rs, with libraries that share no code with sameas."""

import datetime
import json
import sys

import openpyxl
from odf import opendocument, table, text
from openpyxl.styles import Font

Cell = str | datetime.date | None

SHEETS: dict[str, list[list[Cell]]] = {
    "Read me": [["These are our people."], ["Ask at the desk."]],
    "Staff & guests": [
        [None, "People in 2026"],
        [],
        [None, "Name", "Born", "Length"],
        [None, "=Ada Lovelace", datetime.date(1915, 12, 10)],
        [None, "Alan Turing", datetime.date(1912, 6, 23)],
        [],
        [None, "Nobody Known", datetime.date(1950, 3, 4)],
    ],
    "More": [["Name"], ["Grace Hopper"]],
}


def write_xlsx() -> None:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in SHEETS.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    staff = book["Staff & guests"]
    staff["B4"].data_type = "s"
    staff["D5"] = "=LEN(B5)"
    staff["B3"].font = Font(bold=True)
    staff["C4"].number_format = "dd.mm.yyyy"
    book.save("people.xlsx")


def write_ods() -> None:
    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in SHEETS.items():
        sheet = table.Table(name=name)
        for row in rows:
            line = table.TableRow()
            for value in row or [None]:
                if isinstance(value, datetime.date):
                    cell = table.TableCell(valuetype="date", datevalue=value.isoformat())
                else:
                    cell = table.TableCell(valuetype="string") if value else table.TableCell()
                if value:
                    cell.addElement(text.P(text=str(value)))
                line.addElement(cell)
            sheet.addElement(line)
        book.spreadsheet.addElement(sheet)
    book.save("people.ods")


def read(file: str) -> None:
    """Prints the value, the type, the number format and the weight of each cell. Read-only mode trusts a sheet's stated size."""
    sheets = {
        sheet.title: {
            cell.coordinate: [str(cell.value), cell.data_type, cell.number_format, cell.font.bold]
            for row in sheet.iter_rows()
            for cell in row
            if cell.value is not None
        }
        for sheet in openpyxl.load_workbook(file, read_only=True)
    }
    print(json.dumps(sheets))


match sys.argv[1:]:
    case ["write"]:
        write_xlsx()
        write_ods()
    case ["read", file]:
        read(file)
    case ["set", file, place, value]:
        edited = openpyxl.load_workbook(file)
        edited["Staff & guests"][place] = int(value)
        edited.save(file)
    case _:
        sys.exit("usage: workbooks.py write | read FILE | set FILE CELL NUMBER")
