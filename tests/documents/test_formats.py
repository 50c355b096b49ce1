import pytest

from chatdesk.documents import media_types
from chatdesk.documents.formats.sheets import _formatted
from chatdesk.documents.html_text import html_to_text
from chatdesk.session.pages import as_read
from tests.support.documents import RELATIONS, docx, paragraph, relations, xlsx, zipped


def cells(*texts):
    return "".join(f"<tc>{paragraph(text)}</tc>" for text in texts)


def test_word_gives_tables_changes_notes_and_clause_numbers(read):
    clause = '<numPr><ilvl val="{}"/><numId val="1"/></numPr>'.format
    body = (
        paragraph("Rent", clause(0))
        + paragraph("Monthly", clause(1))
        + "<p><del><r><delText>900</delText></r></del><ins><r><t>950</t></r></ins>"
        + "<r><footnoteReference id='2'/></r></p>"
        + f"<tbl><tr>{cells('Item', 'Cost')}</tr><tr>{cells('a|b', '3')}</tr></tbl>"
        + f"<sdt><sdtContent>{paragraph('Filled in')}</sdtContent></sdt><p><r><drawing><pic/></drawing></r></p>"
    )
    levels = '<lvl ilvl="0"><lvlText val="%1."/></lvl>'
    levels += '<lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>'
    numbering = f'<abstractNum abstractNumId="0">{levels}</abstractNum><num numId="1"><abstractNumId val="0"/></num>'
    footnotes = f"<footnote id='2'>{paragraph('With heating')}</footnote>"
    part = read(docx(body, numbering=numbering, footnotes=footnotes, header=paragraph("Draft")))
    assert part.text.split("\n\n") == [
        "[Header: Draft]",
        "1. Rent",
        "1(a) Monthly",
        "950[Footnote 2]",
        "| Item | Cost |\n| a\\|b | 3 |",
        "Filled in",
        "[Footnote 2: With heating]",
    ]
    assert part.left_out == ("Tracked deletions (1) are not included.", "Pictures (1) are not included.")


def test_a_workbook_reads_as_it_is_shown(read, reader):
    first = '<row r="1"><c r="A1"><v>1450</v></c><c r="B1" s="1"><v>45292</v></c><c r="C1" s="2"><v>0.075</v></c></row>'
    second = '<row r="3"><c r="B3"><f>SUM(A1:A2)</f></c><c r="C3" t="e"><v>#DIV/0!</v></c></row>'
    content = xlsx(Rent=first, Sums=second)
    assert as_read(read(content)) == (
        "[Sheet 1]\n# Rent\n| 1450 | 2024-01-01 | 7.5% |\n\n[Sheet 2]\n# Sums\n"
        "| =SUM(A1:A2) (not calculated) | #DIV/0! |"
    )
    assert reader.sheets("f", content)[0] == ("Rent", [["1450", "2024-01-01", "7.5%"]], 1)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("00000", "01234"),
        ('#,##0.00\\ "€";[Red]-0', "1234 €"),
        ("[$£-809]#,##0", "1234 £"),
        ("[$CHF-807] 0.00", "1234 CHF"),
        ('"R$" 0', "1234 R$"),
        ("$#,##0", "1234 $"),
        ("[$-409]mmm yy", "1234"),
        ('0"%"', "1234"),
    ],
)
def test_a_number_keeps_what_its_format_says(code, shown):
    assert _formatted(1234.0, code) == shown


def test_an_open_document_workbook(read):
    spaces = 'xmlns:office="urn:office" xmlns:table="urn:table" xmlns:text="urn:text"'
    cell = '<table:table-cell office:value-type="{}" office:value="0.5">{}<text:p>{}</text:p></table:table-cell>'.format
    row = cell("float", "<office:annotation><text:p>Check</text:p></office:annotation>", "0.5")
    row += cell("percentage", "", "50%")
    rows = f'<table:table-row table:number-rows-repeated="2">{row}</table:table-row><shapes><image/></shapes>'
    body = f'<office:body><office:spreadsheet><table:table table:name="T">{rows}</table:table></office:spreadsheet>'
    files = {"mimetype": media_types.ODS, "META-INF/manifest.xml": "<m/>"}
    part = read(zipped({**files, "content.xml": f"<d {spaces}>{body}</office:body></d>"}))
    assert part.text == "# T\n| 0.5 | 50% |\n| 0.5 | 50% |\n\n[Comment on row 1: Check]"
    assert part.left_out == ("Pictures on sheet 1 are not included.",)


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "\ufeffa;b\r\n1;2\r\n", "sep=|\na|b\n1|2", "a\tb\r1\t2"])
def test_a_csv_file_is_a_table(reader, text):
    assert reader.sheets("f.csv", text.encode())[0].rows == [["a", "b"], ["1", "2"]]


def test_slides_come_in_their_order_with_groups_and_notes(read):
    order = '<sldId id="9" r:id="r2"/><sldId id="8" r:id="r1"/>'
    files = {
        "_rels/.rels": relations(("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": f'<presentation xmlns:r="{RELATIONS}"><sldIdLst>{order}</sldIdLst></presentation>',
        "ppt/_rels/presentation.xml.rels": relations(("slide", "a.xml"), ("slide", "b.xml")),
        "ppt/a.xml": f"<sld><grpSp><sp>{paragraph('Grouped')}</sp></grpSp><pic/></sld>",
        "ppt/b.xml": f"<sld><sp>{paragraph('Opening')}</sp></sld>",
        "ppt/_rels/b.xml.rels": relations(("notesSlide", "n.xml")),
        "ppt/n.xml": f"<notes>{paragraph('Smile')}</notes>",
    }
    assert as_read(read(zipped(files))) == (
        "[Pictures on slide 2 are not included.]\n\n[Slide 1]\nOpening\n[Speaker's notes: Smile]\n\n[Slide 2]\nGrouped"
    )


def test_open_document_text(read):
    body = '<h outline-level="2">Terms</h><p>Pay<s/><span>now</span><note><p>Or later</p></note></p>'
    body += "<list><list-item><p>Keys</p></list-item></list>"
    content = zipped({"mimetype": media_types.ODT, "content.xml": f"<d><body><text>{body}</text></body></d>"})
    assert read(content).text == "## Terms\n\nPay now [Footnote: Or later]\n\n- Keys"


def test_an_open_document_keeps_the_numbers_of_its_clauses(read):
    def item(text, inside=""):
        return f"<list-item><p>{text}</p>{inside}</list-item>"

    levels = '<list-level-style-number level="1" num-format="1" num-suffix="." start-value="4"/>'
    levels += '<list-level-style-number level="2" num-format="a" num-suffix=")" display-levels="2"/>'
    inner = f"<list>{item('Cats')}{item('Dogs')}</list>"
    body = f'<list id="one" style-name="L">{item("Pets", inner)}</list><p>See <page-number>x</page-number>4.b</p>'
    body += f'<list continue-list="one" style-name="L">{item("Keys")}</list><list style-name="L">{item("Anew")}</list>'
    styles = f'<automatic-styles><list-style name="L">{levels}</list-style></automatic-styles>'
    content = zipped({"mimetype": media_types.ODT, "content.xml": f"<d>{styles}<body><text>{body}</text></body></d>"})
    assert read(content).text == "4. Pets\n  4.a) Cats\n  4.b) Dogs\n\nSee 4.b\n\n5. Keys\n\n4. Anew"


def test_a_book_follows_its_spine(read):
    items = '<item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>'
    spine = '<itemref idref="z"/><itemref idref="a"/><itemref idref="gone"/>'
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="book/book.opf"/></container>',
        "book/book.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
        "book/a b.xhtml": "<html><head><title/></head><body><p>Second</p></body></html>",
        "book/z.xhtml": "<h1>First</h1>".encode("utf-16"),
    }
    part = read(zipped(files))
    assert part.text == "# First\n\nSecond" and "missing" in part.left_out[0]


def test_a_web_page_gives_what_it_shows(read):
    page = "<title>Menu</title><script>x()</script><p hidden>No<p>Caf&eacute;<ol><li>Tea<li><img alt=Cake></ol>"
    part = read(f"{page}<table><tr><td>a<td>b</table>".encode(), "page.html")
    assert part.text == "Menu\n\nCafé\n\n1. Tea\n2. [Picture: Cake]\n\n| a | b |"
    assert len(part.left_out) == 2


def test_only_whole_links_are_kept():
    page = "<p><a href='/a'>Home</a> <a href=' https://a.test/b'>More</a>"
    assert html_to_text(page).text == "Home More (https://a.test/b)"
