"""Markdown as models write it, which is not always as CommonMark reads it."""

import random
from pathlib import Path
from xml.etree import ElementTree

import pytest

from chatdesk.exchange.markdown import with_fences_closed
from chatdesk.markup.blocks import Formula, Listing, Span, Style, TableRow, text_of
from chatdesk.markup.details import stretches
from chatdesk.markup.direction import is_right_to_left
from chatdesk.markup.html import as_html, for_pasting
from chatdesk.markup.latex import typeset
from chatdesk.markup.markdown import parse, parse_segment
from chatdesk.markup.prompts import folded_blocks, prompt_blocks
from chatdesk.session.titles import title_from

AWKWARD = (Path(__file__).parents[1] / "data" / "awkward_reply.md").read_text(encoding="utf-8")


def html(text):
    return as_html(parse(text, whole=True))


def listings(blocks):
    return [block.code for block in blocks if isinstance(block, Listing)]


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("这是**重点：**请注意", "这是<strong>重点：</strong>请注意"),
        ("**「引用」**です", "<strong>「引用」</strong>です"),
        ("これは**「引用」**と**（注）**だ", "これは<strong>「引用」</strong>と<strong>（注）</strong>だ"),
        ("**API(에이피아이)**는", "<strong>API(에이피아이)</strong>는"),
        ('叫做**"缓存"**的', "叫做<strong>&quot;缓存&quot;</strong>的"),
        ("用**`map`**函数", "用<strong><code>map</code></strong>函数"),
        ("是*《书》*和~~旧的。~~新", "是<em>《书》</em>和<s>旧的。</s>新"),
        ("**甲**，**乙**、**50%**的", "<strong>甲</strong>，<strong>乙</strong>、<strong>50%</strong>的"),
        ("__重点：__请，这是__「引用」__です", "<strong>重点：</strong>请，这是<strong>「引用」</strong>です"),
        ("`__重点：__请` 我__你__他 姓：__名：__岁", "<code>__重点：__请</code> 我__你__他 姓：__名：__岁"),
        (
            "__init__.py, x.__len__, `__call__()`, __so__.",
            "__init__.py, x.__len__, <code>__call__()</code>, <strong>so</strong>.",
        ),
        (
            "**__init__()** in [it](http://a.test/__init__.py)",
            '<strong>__init__()</strong> in <a href="http://a.test/__init__.py" rel="noreferrer">it</a>',
        ),
        (
            "http://a.test/__init__.py",
            '<a href="http://a.test/__init__.py" rel="noreferrer">http://a.test/__init__.py</a>',
        ),
        ("**Note:**this", "<strong>Note:</strong>this"),
        ("f(**a) and (b)**2 or `：**请`", "f(**a) and (b)**2 or <code>：**请</code>"),
        ("H<sub>2</sub>O x<SUP>*n*</SUP>", "H<sub>2</sub>O x<sup><em>n</em></sup>"),
        ("Use the <sub> or <details> tag", "Use the &lt;sub&gt; or &lt;details&gt; tag"),
        ("`<sub>a</sub>` <b onclick=x>b</b>", "<code>&lt;sub&gt;a&lt;/sub&gt;</code> &lt;b onclick=x&gt;b&lt;/b&gt;"),
        ("So[^1][^2], as [^a-z] says", "So<sup>[1]</sup><sup>[2]</sup>, as [^a-z] says"),
        (r"\<b>a\</b>", "&lt;b&gt;a&lt;/b&gt;"),
        ("**重点： **请， **是**", "<strong>重点： </strong>请， <strong>是</strong>"),
        ("<summary><b>S</b></summary>", "<strong>S</strong>"),
        ("[^1]: Word", "<sup>[1]</sup> Word"),
    ],
)
def test_marks_within_a_line(text, drawn):
    assert html(text) == f"<p>{drawn}</p>"


def test_a_named_footnote_is_known_many_paragraphs_before_it():
    page = html("So[^why].\n\n" + "words\n\n" * 2000 + "[^why]: Because.\n\n    And more.")
    assert page.startswith("<p>So<sup>[why]</sup>.</p><p>words")
    assert page.endswith("<p><sup>[why]</sup> Because.</p><p>And more.</p>")


@pytest.mark.parametrize("text", ["> [!TIP]\n> Rest.", "> [!tip] Rest.", "> [!Tip]-  \n> Rest."])
def test_an_alert_has_a_title_and_a_tone(text):
    assert html(text) == '<blockquote class="tip"><p><strong>Tip</strong><br>Rest.</p></blockquote>'


@pytest.mark.parametrize("gap", ["", "\n", "\n\n", "\n  "])
def test_details_show_their_summary_and_their_markdown(gap):
    text = gap.join(["<details open>", "<summary>Why</summary>", "It *is*.", "</details>"])
    assert html(text) == "<p><strong>Why</strong></p><p>It <em>is</em>.</p>"


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| `a|b` | last |", ["a|b", "last"]),
        ("`a || b` | ``c|`|d``", ["a || b", "c|`|d"]),
        (r"| `a\|b` | last |", ["a|b", "last"]),
        ("| <ul><li>a</li><li>b</li></ul> | c |", ["• a\n• b", "c"]),
        ("| ` | ` |", ["`", "`"]),
        ("| $|x|$ | last |", ["$|x|$", "last"]),
        ("| a | b | one too many |", ["a", "b | one too many"]),
    ],
)
@pytest.mark.parametrize("lead", ["", "> "])
def test_a_row_loses_no_cell(row, cells, lead):
    head, last = parse(f"{lead}| `x|y` | z |\n{lead}|---|:-:|\n{lead}{row}")
    assert (head.text, [text_of(cell) for cell in last.cells]) == ("x|y\tz", cells)


@pytest.mark.parametrize(
    ("language", "inner"),
    [
        ("markdown", "# A\n```python\nx\n```\nB"),
        ("md", "```sh\na\n```\n\n" + "words\n\n" * 600 + "```js\nb\n```"),
        ("Markdown", "Run:\n```\nmake\n```\nDone."),
        ("markdown", "1. Step\n   ```sh\n   a\n   ```"),
        ("", "```python\nx\n```"),
        ("python", 'prompt = """\n```json\n{}\n```\n"""'),
    ],
)
def test_a_fence_holds_other_fences(language, inner):
    blocks = parse(f"```{language}\n{inner}\n```\n\nAfter.\n\n```\nnext\n```")
    assert listings(blocks) == [inner, "next"]


def test_a_copied_document_does_not_swallow_the_next_message():
    assert listings(parse(with_fences_closed("```md\n```py\nx\n```\n```") + "\n\nNext")) == ["```py\nx\n```"]


def test_fences_in_indented_code_stay_as_they_are():
    assert listings(parse("    ```md\n    ```py\n    ```\n    ```")) == ["```md\n```py\n```\n```"]


def test_a_streaming_document_stays_one_listing():
    text = "```markdown\n# A\n```python\nx\n```\nB\n```"
    assert all(len(parse(text[:end])) == 2 for end in range(3, len(text)))


@pytest.mark.parametrize(
    "name", ["align", "align*", "equation", "equation*", "gather", "multline", "eqnarray", "cases", "pmatrix", "split"]
)
def test_an_environment_without_dollars_is_typeset(name):
    body = "a = b \\label{x}" if "equation" in name else "a &= b \\\\\n- c &= \\text{速度} \\nonumber"
    source = f"\\begin{{{name}}}\n{body}\n\\end{{{name}}}"
    assert [block.source for block in parse(f"So\n{source}\nthen") if isinstance(block, Formula)] == [source]
    assert typeset(source)
    assert listings(parse(f"```tex\n{source}\n```")) == [source]


@pytest.mark.parametrize("word", ["速度", "속도", "سرعة", "מהירות", "गति"])
@pytest.mark.parametrize("form", ["$v = \\text{%s}$", "$v_{%s} < 1$"])
def test_a_formula_keeps_a_word_in_any_script(form, word):
    drawing = ElementTree.fromstring(typeset(form % word).svg)
    assert [text.text for text in drawing.findall(".//{*}text")] == [word]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Python هي لغة برمجة", True),
        ("Visual Studio Code הוא עורך", True),
        ("npm هو مدير الحزم", True),
        ("שלום world", True),
        ("שלום is the word for peace", False),
        ('He said "مرحبا بكم جميعا"', False),
        ("(שלום)", True),
        ("Grüße 123", False),
    ],
)
def test_a_paragraph_runs_as_most_of_its_words_do(text, expected):
    assert is_right_to_left([Span("let a be b ", Style.CODE), Span(text)]) is expected


def test_only_code_is_markup_in_a_prompt():
    blocks = prompt_blocks("# Why *is* `a*b`\n```py\nx = 1```\nwrong?")
    assert [block.text for block in blocks] == ["# Why *is* a*b", "", "x = 1", "wrong?"]
    assert [span.text for span in blocks[0].spans if span.style] == ["a*b"]


def test_a_folded_listing_is_copied_whole():
    code = "\n".join(map(str, range(100)))
    blocks = folded_blocks(f"See\n```\n{code}\n```")
    assert listings(blocks) == [code] and "99" not in blocks[-1].text


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("这是**重点：**请注意", "这是重点：请注意"),
        ("> [!NOTE]\n> H<sub>2</sub>O[^1] boils", "H2O boils"),
        ("<details><summary>Log</summary>here</details>", "Log here"),
        (r"Solve $v = \frac{\alpha}{t+1} \text{速度}$", "Solve v = α/(t+1) 速度"),
        (r"$\frac{\text{area}}{x_{mean}} + \sqrt{a+b}$", "area/x_mean + √(a+b)"),
        ("Is `<b>a</b>` worth $5 or $6", "Is <b>a</b> worth $5 or $6"),
    ],
)
def test_a_title_has_no_markup(prompt, title):
    assert title_from(prompt) == title


def test_lists_nest_in_html_and_a_table_keeps_every_column():
    assert html("3. a\n   - b\n4. c\n\n   d\n- e") == (
        '<ol start="3"><li>a<ul><li>b</li></ul></li><li>c<p>d</p></li></ol><ul><li>e</li></ul>'
    )
    page = html("|a" * 50 + "|\n" + "|-" * 50 + "|\n" + ("|b" * 50 + "|\n") * 100)
    assert (page.count("<table"), page.count("<th "), page.count("<td ")) == (1, 50, 5000)


def test_no_stand_in_shows_at_any_moment_of_a_stream_or_in_any_jumble():
    marks = [
        *"*~|`$\n >中：",
        "**",
        "```",
        "```md\n",
        "|-|-|\n",
        "<sub>",
        "</sub>",
        "<details>",
        "__",
        "[^1]",
        ":",
        "[!a]",
        "- ",
    ]
    chance = random.Random(1)
    jumbles = ["".join(chance.choices(marks, k=60)) for _ in range(1500)]
    for text in [AWKWARD[:end] for end in range(len(AWKWARD))] + jumbles:
        page = html(text)
        assert not set(page) & set("\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5"), text
        ElementTree.fromstring(f"<a>{page.replace('<br>', '').replace('<hr>', '')}</a>")
        title_from(text)


def test_a_table_may_end_details():
    rows = parse("<details>\n\n|a|\n|-|\n|b|\n</details>")
    assert [row.text for row in rows if isinstance(row, TableRow)] == ["a", "b"]


def test_a_math_fence_is_a_formula():
    assert parse("```math\n\\int_0^1 x\n```") == [Formula(source="$$\\int_0^1 x$$")]


def folds(text):
    return [
        (summary, "|".join(block.text for segment in segments for block in parse_segment(segment) if block.text))
        for segments, summary in stretches(text)
    ]


@pytest.mark.parametrize("gap", ["", "\n", "\n\n", "\n    "])
def test_details_fold_under_their_summary(gap):
    text = "A[^n]\n" + gap.join(["<details>", "<summary><b>Why</b></summary>", "B"]) + "\n</details>\nC\n\n[^n]: D"
    assert folds(text) == [("", "A[n]"), ("Why", "B"), ("", "C|[n] D")]


def test_details_end_at_their_own_end():
    inner = "```html\n</details>\n```\n<details><summary>In</summary>B</details>"
    assert folds(f"<details><summary>Out</summary>\n\n{inner}\n</details>\nC") == [
        ("Out", "</details>|In|B"),
        ("", "C"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "```html\n<details>\n<summary>S</summary>\n</details>\n```",
        "<details open><summary>S</summary>B</details>",
        f"<details><summary>{'long ' * 30}</summary>B</details>",
        "1. Step\n   <details><summary>S</summary>B</details>\n2. Step",
    ],
)
def test_other_details_stay_in_view(text):
    assert [summary for summary, _ in folds(text)] == [""]


@pytest.mark.parametrize(
    ("cell", "is_marked"),
    [
        *[(cell, True) for cell in ("=1+1", "`=A1`", "=1<br>+1", "007", "**02134**", "+351210000000", "1" * 16)],
        *[(cell, True) for cell in ("+1+1", "-A1", "@SUM(A1:A2)")],
        *[(cell, False) for cell in ("12", "0", "0.5", "-5", "+5", "-1,250.5%", "1,250", "50%", "a = b", "")],
    ],
)
def test_a_cell_that_a_spreadsheet_would_run_or_lose_digits_of_is_marked_as_text(cell, is_marked):
    page = as_html(parse(f"| a | b |\n|-|-|\n| {cell} | x |", whole=True))
    assert page.count('sdnum="1033;0;@"') == page.count("mso-number-format") == is_marked


@pytest.mark.parametrize(
    ("source", "is_marked"),
    [
        *[(source, True) for source in ("=1+1", "a\n=1+1\nb", "- =1+1", "> =1+1", "# =1+1", "**=1+1**", "`=1+1`")],
        *[(source, True) for source in ("```\nx\n=1+1\n```", "| a |\n|-|\n| =1+1 |")],
        *[(source, False) for source in ("a = b", "```\nx = 1\n```", "[a](https://example.org/?b=c)")],
    ],
)
def test_a_line_that_a_spreadsheet_would_run_is_pasted_in_a_cell_of_text(source, is_marked):
    page = for_pasting(parse(source, whole=True))
    assert page.count("sdnum") == page.count("<table") == is_marked
