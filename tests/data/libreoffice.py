"""Opens a workbook in LibreOffice, sorts its tables and filters by their first column, and recalculates.

Prints each sheet as CSV, in a JSON list. It needs Debian's own Python, which has the module `uno`.
"""

import csv
import io
import json
import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

uno = import_module("uno")
CONNECTION = f"pipe,name=sameas{os.getpid()};urp;"


def setting(name: str, value: object) -> Any:
    return uno.createUnoStruct("com.sun.star.beans.PropertyValue", name, 0, value, 0)


def connect() -> Any:
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(600):
        try:
            context = resolver.resolve(f"uno:{CONNECTION}StarOffice.ComponentContext")
            return context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
        except uno.getClass("com.sun.star.connection.NoConnectException"):
            time.sleep(0.2)
    sys.exit("LibreOffice did not start")


def as_csv(sheet: Any) -> str:
    used = sheet.createCursor()
    used.gotoEndOfUsedArea(True)
    text, end = io.StringIO(), used.RangeAddress
    cells = (
        [sheet.getCellByPosition(column, row).String for column in range(end.EndColumn + 1)]
        for row in range(end.EndRow + 1)
    )
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


profile = f"-env:UserInstallation={Path('libreoffice-profile').resolve().as_uri()}"
with subprocess.Popen(["soffice", "--headless", profile, f"--accept={CONNECTION}"], stdout=sys.stderr):
    desktop = connect()
    try:
        book = desktop.loadComponentFromURL(Path(sys.argv[1]).resolve().as_uri(), "_blank", 0, ())
        ranges = [book.DatabaseRanges.getByName(name) for name in book.DatabaseRanges.ElementNames]
        filters = book.getPropertyValue("UnnamedDatabaseRanges")
        ranges += [filters.getByTable(sheet) for sheet in range(book.Sheets.Count) if filters.hasByTable(sheet)]
        first_column = uno.createUnoStruct("com.sun.star.table.TableSortField")
        first_column.IsAscending = True
        fields = uno.Any("[]com.sun.star.table.TableSortField", (first_column,))
        for database in ranges:
            database.ReferredCells.sort((setting("SortFields", fields), setting("ContainsHeader", True)))
        book.calculateAll()
        print(json.dumps([as_csv(sheet) for sheet in book.Sheets]))
        book.close(True)
    finally:
        desktop.terminate()
