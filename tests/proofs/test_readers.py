"""Seeded damage to what our own readers are given. Each may refuse, and may not fail in any other way.

The importers have theirs in tests/exchange/importer/test_fuzz.py, and the vault in test_vault_readers.py.
"""

import json
import math
import random
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest

from chatdesk.diagrams.inert_svg import InertSvg
from chatdesk.diagrams.orders import DiagramError
from chatdesk.documents import limits, media_types
from chatdesk.documents.html_text import html_to_text
from chatdesk.documents.reader import Reader, part_of
from chatdesk.documents.results import DocumentError
from chatdesk.errors import InvalidInputError
from chatdesk.markup import latex, markdown
from chatdesk.markup.html import as_html
from chatdesk.markup.plain import formula_in_words, without_markdown
from chatdesk.markup.prompts import folded_blocks, prompt_blocks
from chatdesk.providers.tools.schemas import portable
from chatdesk.session.pages import as_read
from chatdesk.session.titles import title_from
from chatdesk.tools.mcp import pasted
from chatdesk.tools.mcp.elicitation import _entry
from tests.support._fuzzing import MOST_BYTES, MOST_SECONDS, OverTheCap, capped, survives, variants
from tests.support.documents import RELATIONS, docx, paragraph, pdf, relations, xlsx, zipped
from tests.support.mcp_servers import BOOKING
from tests.support.proofs import scale

PAGE = """<html><head><title>Menu</title><meta charset="utf-8"/><base href="/a/"/></head><body><h2>Tea</h2>
<ol start="3"><li value="7">One<ul><li><a href="//b.test:80/c">Two</a></li></ul></li></ol><pre>a  b</pre><br/>
<table><tr><td colspan="2" rowspan="2">&#233;</td><td><img alt="Cake"/></td></tr></table>
<p hidden="">No</p></body></html>"""
_CELLS = """<table:table table:name="T"><table:table-row table:number-rows-repeated="2">
<table:table-cell table:number-columns-repeated="2" office:value-type="float" office:value="0.5"><office:annotation>
<text:p>Check</text:p></office:annotation><text:p>0.5</text:p></table:table-cell></table:table-row></table:table>"""
_PROSE = """<text:h text:outline-level="2">Terms</text:h><text:p>Pay<text:s text:c="2"/>now<text:note>
<text:p>Later</text:p></text:note></text:p><text:list><text:list-item><text:p>Keys</text:p></text:list-item></text:list>"""


def open_document(media_type, kind, inside):
    spaces = 'xmlns:office="urn:office" xmlns:table="urn:table" xmlns:text="urn:text"'
    content = f"<d {spaces}><office:body><office:{kind}>{inside}</office:{kind}></office:body></d>"
    return zipped({"mimetype": media_type, "META-INF/manifest.xml": "<m/>", "content.xml": content})


DOCUMENTS = {
    "a.docx": docx(
        "".join(paragraph("Rent", f'<numPr><ilvl val="{level}"/><numId val="1"/></numPr>') for level in (0, 1, 2))
        + paragraph("Terms", '<outlineLvl val="1"/>')
        + f'<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr>{paragraph("Cost")}</tc></tr></tbl>'
        + '<p><ins><r><t>950</t></r></ins><r><footnoteReference id="2"/></r></p>',
        numbering='<abstractNum abstractNumId="0">'
        + "".join(
            f'<lvl ilvl="{level}"><start val="1"/><numFmt val="{kind}"/><lvlText val="%{level + 1}."/></lvl>'
            for level, kind in enumerate(["decimal", "lowerLetter", "upperRoman"])
        )
        + '</abstractNum><num numId="1"><abstractNumId val="0"/></num>',
        footnotes=f'<footnote id="2">{paragraph("With heating")}</footnote>',
    ),
    "a.xlsx": xlsx(A='<row r="1"><c r="A1" s="1"><v>45292</v></c><c r="B1" s="2"><f>A1</f><v>0.07</v></c></row>'),
    "a.pptx": zipped(
        {
            "_rels/.rels": relations(("officeDocument", "ppt/presentation.xml")),
            "ppt/presentation.xml": f'<presentation xmlns:r="{RELATIONS}"><sldIdLst><sldId id="9" r:id="r1"/>'
            "</sldIdLst></presentation>",
            "ppt/_rels/presentation.xml.rels": relations(("slide", "a.xml")),
            "ppt/a.xml": f"<sld><grpSp><sp>{paragraph('Grouped')}</sp></grpSp><pic/></sld>",
        }
    ),
    "a.odt": open_document(media_types.ODT, "text", _PROSE + _CELLS),
    "a.ods": open_document(media_types.ODS, "spreadsheet", _CELLS),
    "a.epub": zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
            "book.opf": '<package><manifest><item id="a" href="a.xhtml"/></manifest>'
            '<spine><itemref idref="a"/></spine></package>',
            "a.xhtml": PAGE,
        }
    ),
    "a.html": PAGE.encode(),
    "a.csv": b'sep=;\r\nname;cost\r\n"a;""b""\nc";3\r\n',
    "a.pdf": pdf(
        "Dear Ana\nthe rent",
        "Bye",
        annotations=[
            "/Subtype/Highlight/Rect[70 690 130 712]/QuadPoints[70 712 130 712 70 690 130 690]/Contents(Who)",
            "/Subtype/Widget/FT/Tx/T(Name)/V(Bo)/Rect[140 690 200 712]",
        ],
        has_form=True,
    ),
}
SERVERS = {
    "inputs": [{"id": "key", "description": "The key", "password": True, "default": "none"}],
    "mcpServers": {
        "notes": {"command": "notes", "args": ["${workspaceFolder}"], "env": {"KEY": "${input:key}"}, "cwd": "."},
        "": {"command": "notes run 'a b'", "envFile": ".env", "disabled": False},
        "far": {"type": "sse", "url": "https://a.test:1/", "headers": {"A": "b"}, "oauth": {"clientId": "c"}},
    },
}
SCHEMA = {
    "$defs": {"a": {"type": ["array", "null"], "items": {"$ref": "#/$defs/a"}, "minItems": 1}},
    "allOf": [{"properties": {"b": {"$ref": "#/$defs/a"}, "c": {"enum": [1], "default": 1}}, "required": ["b"]}],
    "oneOf": [{"properties": {"c": {"type": "string"}}}, {"properties": {"c": {"anyOf": [{"const": 2}]}}}],
}
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="20cm" height="90" viewBox="0 0 20 9">
<g id="a"><text y="9">Hi</text></g><use xlink:href="#a"/>
<image href="picture.png"/><filter><feImage href="data:image/png;base64,AAAA"/></filter></svg>"""
FORMULA = (
    r"\begin{pmatrix} \frac{a_1^2}{\sqrt[3]{b}} & \text{if} \\ \left( \sum_{i=0}^n \hat x \right) & 2 \end{pmatrix}"
)
REPLY = (Path(__file__).parent.parent / "data" / "awkward_reply.md").read_text(encoding="utf-8")


def as_text(content):
    return content.decode(errors="replace")


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_damaged_document(name, monkeypatch):
    """In the real child, whose own limits are far higher. No file this small may come near them."""
    monkeypatch.setattr(limits, "MAX_STEP_SECONDS", MOST_SECONDS)
    monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", MOST_BYTES)

    def look_at(content):
        if name.endswith((".csv", ".xlsx", ".ods")):
            assert all(len({len(row) for row in sheet.rows}) <= 1 for sheet in reader.sheets(name, content))
        if name != "a.csv":
            part = part_of(reader.read(name, content, ocr=False))
            assert part.text.strip() and as_read(part).encode()
            assert list(part.pages) == sorted(part.pages) and max(part.pages, default=0) <= len(part.text)
        if name == "a.pdf":
            assert all(0 < side < math.inf for size in reader.page_sizes(name, content) for side in size)
            page = reader.render(name, content, 1, 50, "the rent")
            assert len(page.pixels) == page.width * page.height * 3

    def read(content):
        try:
            look_at(content)
        except DocumentError as refusal:
            assert not re.search("too long to read|too much memory", str(refusal))

    with Reader() as reader:
        look_at(DOCUMENTS[name])
        survives(read, variants(name, DOCUMENTS[name], 100))


def test_a_damaged_web_page():
    def read(content):
        "".join(html_to_text(as_text(content))).encode()

    survives(read, variants("page.html", PAGE.encode(), 300))


def test_damaged_json_for_servers(tmp_path):
    def read(content):
        (path := tmp_path / "mcp.json").write_bytes(content)
        for reading in (lambda: pasted.read_text(as_text(content)), lambda: pasted.read_file(path)):
            with suppress(InvalidInputError):
                found = reading()
                servers = found.completed({asked.id: "given" for asked in found.inputs})
                assert msgspec.json.decode(msgspec.json.encode(servers), type=list[pasted.Server]) == servers

    assert len(pasted.read_text(json.dumps(SERVERS)).servers) == 3
    survives(read, variants("mcp.json", json.dumps(SERVERS).encode(), 500))


@pytest.mark.parametrize("schema", [SCHEMA, BOOKING["requestedSchema"]], ids=["tool", "form"])
def test_a_damaged_schema(schema):
    def read(content):
        try:
            given = msgspec.json.decode(content, type=dict)
        except (ValueError, RecursionError):
            return  # The protocol's library lets only objects through.
        assert msgspec.json.encode(portable(given)) and portable(given, hints=False)["type"] == "object"
        for entry in (_entry("name", shape, True) for shape in portable(given)["properties"].values()):
            for typed in (entry.default, "1"):
                with suppress(InvalidInputError):
                    entry.value_of(typed)

    survives(read, variants("schema.json", json.dumps(schema).encode(), 500))


def test_a_damaged_svg_names_nothing_outside_itself():
    def read(content):
        with suppress(DiagramError):
            svg = InertSvg(as_text(content))
            assert 0 < svg.width < math.inf and 0 < svg.height < math.inf
            for element in ElementTree.fromstring(svg.at_size(9, 9)).iter():
                links = [link for name, link in element.attrib.items() if name.rpartition("}")[2] == "href"]
                assert all(link.startswith(("#", "data:image/")) for link in links)

    survives(read, variants("a.svg", SVG.encode(), 500))


def read_markdown(text):
    as_html(markdown.parse(text)).encode()
    for read in (prompt_blocks, folded_blocks, without_markdown, title_from):
        read(text)


def test_damaged_markdown():
    survives(read_markdown, map(as_text, variants("reply.md", REPLY.encode(), 60)))


def test_a_damaged_formula():
    def read(formula):
        formula_in_words(formula)
        latex.typeset(formula)

    assert latex.typeset(FORMULA)
    survives(read, map(as_text, variants("formula", FORMULA.encode(), 60)))


@pytest.mark.parametrize(
    ("read", "sample", "refusal"),
    [
        (read_markdown, REPLY, ()),
        (html_to_text, PAGE, ()),
        (InertSvg, SVG, DiagramError),
        (pasted.read_text, "/* a */ ```json\n" + json.dumps(SERVERS).replace("The key", r"\"a\""), InvalidInputError),
    ],
    ids=["markdown", "page", "svg", "servers"],
)
def test_a_few_characters_repeated_at_length(read, sample, refusal):
    """As from a model that is stuck. Work that grows with the square of the length goes over the cap."""
    chance = random.Random(1)
    marks = [found.start() for found in re.finditer(r"[^\w ]", sample)]

    def stuck():
        start = chance.choice(marks)
        piece = sample[start : start + chance.choice([1, 2, 3, 5, 9])]
        return sample[max(0, start - 300) : start] + piece * (60_000 // len(piece))

    def read_or_refuse(text):
        with suppress(refusal):
            read(text)

    survives(read_or_refuse, (stuck() for _ in range(scale(8, 300))))


def test_the_text_after_a_comment_that_never_ends_is_kept():
    assert html_to_text("<p>One<!-- note ><p>Two<a href").text == "One\n\nTwo"


@pytest.mark.skipif("sys.platform != 'linux'", reason="Only Linux enforces the cap")
def test_the_cap_holds():
    with pytest.raises(OverTheCap), capped(0.05):
        re.match(r"(a+)+b", "a" * 50)
    with pytest.raises(MemoryError), capped():
        bytearray(2 * MOST_BYTES)
