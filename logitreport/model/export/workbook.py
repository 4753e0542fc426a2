"""A workbook in which each row of values gets its results from live formulas."""

import io
from typing import Any

import xlsxwriter

from logitreport.errors import InputError
from logitreport.model.export.formulas import ROW, TABLES, Formulas
from logitreport.model.export.steps import PROBLEM, Program, Stage

SHEET_COLUMNS = 16_384
MOST_ROWS, FEWEST_ROWS, MOST_FORMULAS = 1000, 100, 30_000
INSTRUCTIONS = (
    "On the sheet Score, type or paste values under the yellow headings, one case a row.",
    "Formulas are ready down to row {last}. For more, copy that whole row downward.",
    "Grey columns show the working, of which the checks are folded away. Tables holds constants.",
)
COLOURS = {"input": "#FFF2CC", "result": "#D9E7F5", "working": "#EDEDED"}


def _columns(program: Program, formulas: Formulas) -> tuple[list[tuple[str, str]], int]:
    """The results' headings and formulas, and how many of the working columns only read cells."""

    def add(stages: list[Stage]) -> None:
        for step in (step for stage in stages for step in stage.steps):
            formula = formulas.step(step.label, step.expression)
            # In brackets, so that no heading repeats that of an input or a result.
            formulas.references[step.reference] = formulas.column(f"[{step.label}]", formula)

    add(program.reading)
    reading = len(formulas.columns)
    formulas.blank_if = f'OR({formulas.blank_if},{formulas.write(PROBLEM)}<>"")'
    add(program.scoring)
    results = [(name, formulas.step(name, x)) for name, x in program.results.items()]
    return [*results, ("problem", formulas.write(PROBLEM))], reading


def _heading(book: Any, role: str) -> Any:
    look = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "vcenter"}
    return book.add_format(look | {"bg_color": COLOURS[role]})


def _write_inputs(book: Any, sheet: Any, program: Program, formulas: Formulas, rows: int) -> None:
    heading, as_text = _heading(book, "input"), book.add_format({"num_format": "@"})
    for column, own in enumerate(program.inputs):
        sheet.write_string(0, column, own.name, heading)
        width = min(max(9, *map(len, (own.name, *own.levels))) + 3, 30)
        # As text, a level such as 007 or 1-2 stays as it is typed.
        sheet.set_column(column, column, width, as_text if own.levels else None)
        formulas.label = own.name
        choices = (
            {"validate": "list", "source": f"={formulas.table(own.levels)}"} if own.levels else {}
        )
        hint = {"validate": "any", "input_message": own.accepts[:255], "show_error": False}
        sheet.data_validation(1, column, rows, column, hint | choices)


def _write_about(book: Any, sheet: Any, program: Program, rows: int) -> None:
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    lines = [*program.notes, *(line.format(last=rows + 1) for line in INSTRUCTIONS)]
    sheet.hide_gridlines(2)
    sheet.set_column(0, 1, 26)
    sheet.set_column(2, 2, 70)
    for row, line in enumerate(lines):
        sheet.merge_range(row, 0, row, 2, "", wrapped)
        sheet.write_string(row, 0, line, wrapped)
        sheet.set_row(row, 16 * (len(line) // 120 + 1))  # merged cells don't grow to fit
    table = [("Column", "Label", "Takes"), *((i.name, i.label, i.accepts) for i in program.inputs)]
    heading = _heading(book, "input")
    for row, cells in enumerate(table):
        for column, text in enumerate(cells):
            sheet.write_string(len(lines) + 1 + row, column, text, wrapped if row else heading)


def _write_tables(book: Any, sheet: Any, formulas: Formulas) -> None:
    heading = _heading(book, "working")
    sheet.set_column(0, len(formulas.tables), 18)
    sheet.freeze_panes(1, 0)
    for column, (values, label) in enumerate(formulas.tables.items()):
        sheet.write_string(0, column, label, heading)
        for row, value in enumerate(values, 1):
            write = sheet.write_string if isinstance(value, str) else sheet.write_number
            write(row, column, value)


def write_workbook(program: Program) -> bytes:
    first = len(program.inputs)
    formulas = Formulas(program, first + len(program.results) + 1)
    results, reading = _columns(program, formulas)
    columns = [*results, *formulas.columns]
    if first + max(len(columns), len(formulas.tables)) > SHEET_COLUMNS:
        raise InputError(f"The model needs over {SHEET_COLUMNS:,} columns. Use --to python.")
    rows = min(max(MOST_FORMULAS // len(columns) // 100 * 100, FEWEST_ROWS), MOST_ROWS)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, about, tables = map(book.add_worksheet, ("Score", "About", TABLES))
        _write_inputs(book, sheet, program, formulas, rows)
        grey = book.add_format({"font_color": "#666666"})
        chance, plain = book.add_format({"num_format": "0.0000"}), book.add_format({"indent": 1})
        headings = {role: _heading(book, role) for role in ("result", "working")}
        for index, (name, formula) in enumerate(columns):
            column, is_result = first + index, index < len(results)
            look = grey if not is_result else chance if name.startswith("probability") else None
            width = 46 if name == "problem" else min(max(len(name), 9) + 3, 30)
            folded = len(results) <= index < len(results) + reading
            sheet.set_column(column, column, width, None, {"level": int(folded), "hidden": folded})
            sheet.write_string(0, column, name, headings["result" if is_result else "working"])
            for row in range(1, rows + 1):
                # An empty stored result, in place of 0, has LibreOffice calculate on opening.
                own = "=" + formula.replace(ROW, str(row + 1))
                sheet.write_formula(row, column, own, plain if name == "problem" else look, "")
        sheet.freeze_panes(1, 0)
        _write_about(book, about, program, rows)
        _write_tables(book, tables, formulas)
    return content.getvalue()
