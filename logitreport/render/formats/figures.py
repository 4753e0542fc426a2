"""Each figure as a file of its own."""

from collections.abc import Collection, Iterator

from logitreport.render.charts.canvas import as_png, as_svg_file
from logitreport.render.charts.plates import Plate, figure_plates, forest_plate
from logitreport.render.page import Page

DPI = 600  # what journals ask of line art with shading
TALLEST = 1500  # points
MOST_PIXELS_HIGH = 30_000


def _plates(page: Page) -> Iterator[tuple[str, Plate]]:
    for placed in page.document.figures:
        plates = figure_plates(placed, TALLEST)
        for part, plate in enumerate(plates, 1):
            yield f"figure-{placed.number:02}" + f"-{part}" * (len(plates) > 1), plate
    for table in page.document.tables:
        if table.forest is not None:
            yield f"figure-table-{table.number or 0:02}", forest_plate(table)


def write_figures(page: Page, kinds: Collection[str]) -> dict[str, bytes]:
    files = {}
    for name, plate in _plates(page):
        if "svg" in kinds:
            files[f"{name}.svg"] = as_svg_file(*plate)
        if "png" in kinds:
            files[f"{name}.png"] = as_png(
                *plate, min(DPI, int(72 * MOST_PIXELS_HIGH / plate.height))
            )
    return files
