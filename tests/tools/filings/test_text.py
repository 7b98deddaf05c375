import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.errors import ToolError
from tools.filings.document import Document
from tools.filings.pages import PAGE_CHARACTERS, paginate
from tools.filings.passages import split_passages
from tools.filings.text import html_to_text

TABLE = b"""<table>
<tr><td rowspan=2></td><td colspan=6>Year ended</td></tr>
<tr><td colspan=3>2025</td><td colspan=3>2024</td></tr>
<tr><td>Sales</td><td>$</td><td>1,200</td><td></td><td>$</td><td>(900</td><td>)</td></tr>
<tr><td>Fines<sup>1</sup></td><td></td><td></td><td></td><td colspan=2>7</td><td></td></tr>
</table>"""


def test_figures_sit_under_their_headings():
    assert html_to_text(TABLE).splitlines() == [
        "| Year ended 2025 | Year ended 2024",
        "Sales | $1,200 | $(900)",
        "Fines(1) |  | 7",
    ]


def test_only_what_a_reader_sees_is_kept():
    page = b"""<title>t</title><script>x</script><ix:header>facts</ix:header><div style="display: none">no</div>
    <p>Sa<span>les</span>&nbsp;rose.<!-- no --></p><table><tr><td>*</td><td>A point</td></tr></table>"""
    assert html_to_text(page) == "Sales rose.\n\n* A point"


@pytest.mark.parametrize(
    ("head", "encoding", "text"),
    [("", "utf-8", "€5 — é"), ("", "cp1252", "€5 — é"), ("<meta charset=shift_jis>", "shift_jis", "売上高")],
)
def test_encodings_are_recognised(head, encoding, text):
    assert html_to_text(f"{head}<p>{text}</p>".encode(encoding)) == text


def test_deep_nesting_is_read_up_to_a_limit_and_then_refused():
    assert html_to_text(b"<div>" * 1900 + b"deep") == "deep"
    with pytest.raises(ToolError, match="nests"):
        html_to_text(b"<div></span>" * 100_000)


def test_every_part_of_a_long_table_keeps_its_scale_and_headings():
    rows = "".join(f"<tr><td>Product {number}</td><td>{number},500</td></tr>" for number in range(1, 600))
    page = f"<p><b>Sales by product</b></p><p>(In millions)</p><table><tr><td></td><td>2025</td></tr>{rows}</table>"
    tables = [each.text for each in split_passages(Document(page.encode()).sections()) if each.is_table]
    assert len(tables) > 10
    assert all(text.startswith("Sales by product (In millions)\n| 2025\nProduct") for text in tables)
    assert sum(text.count("Product") for text in tables) == 599


def test_a_typed_filing_has_sections_and_columns():
    body = b"<DOCUMENT>\n<TYPE>10-K\n<TEXT>\nITEM 1. BUSINESS\n\nWe make\nnails.\n\nSales     10\nCost      4\n</TEXT>"
    [section] = Document(body).sections()
    assert section.title == "Item 1. BUSINESS"
    assert [block.text for block in section.blocks[1:]] == ["We make nails.", "Sales | 10\nCost | 4"]


def test_a_pdf_is_refused():
    with pytest.raises(ToolError, match="not text"):
        Document(b"%PDF-1.7 ...").sections()


cells = st.tuples(st.sampled_from(["", "$", ")", "%", "12", "2024", "Sales"]), st.integers(0, 4), st.integers(0, 3))


@given(st.lists(st.lists(cells, max_size=6), max_size=6))
def test_no_table_loses_or_repeats_a_figure(rows):
    row_html = ("".join(f"<td colspan={wide} rowspan={high}>{text}</td>" for text, wide, high in row) for row in rows)
    text = html_to_text(f"<table><tr>{'<tr>'.join(row_html)}</table>".encode())
    assert text.count("12") == sum(cell[0] == "12" for row in rows for cell in row)


@given(st.lists(st.tuples(st.sampled_from(["word ", "x", "It ends. "]), st.integers(1, 3000)), min_size=1, max_size=4))
def test_pages_are_bounded_and_lose_nothing(paragraphs):
    texts = [unit * times for unit, times in paragraphs]
    [section] = Document("".join(f"<p>{text}</p>" for text in texts).encode()).sections()
    pages = ["".join(piece.block.text for piece in page) for page in paginate(section.blocks)]
    assert max(map(len, pages)) <= PAGE_CHARACTERS
    assert "".join(pages).replace(" ", "") == "".join(texts).replace(" ", "")
