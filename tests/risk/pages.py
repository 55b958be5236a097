"""Reading the tables of a report, as its reader would."""

import html
import re


def rows_of(page):
    """Every row of every table, as its cells."""
    text = page.read_text("utf-8").replace("\u00a0", " ")
    rows = re.findall(r"<tr>(.*?)</tr>", text, re.DOTALL)
    return [[html.unescape(cell) for cell in re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row)] for row in rows]


def words_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page.read_text("utf-8")))


def interval_of(cell):
    return tuple(map(float, re.findall(r"-?\d+\.?\d*", cell)))
