import base64
import io

import psutil
import pytest
from PIL import Image

from chatdesk.diagrams import asking, drawing
from chatdesk.diagrams.orders import DiagramError, Order, Palette
from chatdesk.errors import CancelledByUserError
from tests.support._systems import not_under_wine

DARK = Palette(True, paper="#202020", shape="#303030", outline="#404040", line="#505050", text="#ffffff")
RED = (255, 0, 0)
SLOW = (
    '<svg viewBox="0 0 2000 2000"><filter id="f"><feTurbulence baseFrequency="0.1" numOctaves="900000"/></filter>'
    '<rect width="2000" height="2000" filter="url(#f)"/></svg>'
)
needs_mermaid = pytest.mark.skipif(not drawing.has_mermaid(), reason="merman is not built for this system")


def order(source, side=400):
    return Order(source, not source.startswith("<"), DARK, 1, side, side)


def picture(source):
    return Image.open(io.BytesIO(drawing.draw(order(source)).png)).convert("RGB")


def colours(source):
    return {colour for _, colour in picture(source).getcolors(10**6)}


@pytest.fixture
def red_file(tmp_path):
    Image.new("RGB", (20, 20), RED).save(tmp_path / "red.png")
    return tmp_path / "red.png"


@pytest.mark.parametrize(
    "inside",
    [
        '<image width="20" height="20" href="{}"/>',
        '<image width="20" height="20" xlink:href="{}"/>',
        '<image xmlns:a="http://www.w3.org/1999/xlink" width="20" height="20" a:href="{}"/>',
        '<filter id="f"><feImage href="{}"/></filter><rect width="20" height="20" filter="url(#f)"/>',
    ],
)
def test_an_svg_loads_no_file(red_file, inside):
    assert RED not in colours(f'<svg viewBox="0 0 20 20">{inside.format(red_file)}</svg>')


def test_an_svg_keeps_its_own_pictures_and_parts(red_file):
    inline = f"data:image/png;base64,{base64.b64encode(red_file.read_bytes()).decode()}"
    parts = '<defs><rect id="b" width="9" height="9" fill="blue"/></defs><use xlink:href="#b"/>'
    assert {RED, (0, 0, 255)} <= colours(f'<svg><image width="20" height="20" href="{inline}"/>{parts}</svg>')


@needs_mermaid
def test_mermaid_loads_no_file_and_follows_the_theme_unless_it_has_colours_of_its_own(red_file):
    assert RED not in colours(f'flowchart LR\n A@{{ img: "{red_file.as_posix()}", label: "a" }}')
    assert picture("flowchart LR\n A --> B").getpixel((0, 0)) == (32, 32, 32)
    assert picture("flowchart LR\n A --> B\n style A fill:#ffd").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ('width="9000000" height="4500000"', (400, 200)),
        ('width="100%" viewBox="5 5 80 20"', (80, 20)),
        ("", (400, 400)),
    ],
)
def test_any_size_is_fitted(attributes, size):
    assert picture(f'<svg {attributes}><circle r="5"/></svg>').size == size


def test_without_its_library_mermaid_says_so_and_svg_is_still_drawn(monkeypatch):
    monkeypatch.setattr(drawing, "has_mermaid", lambda: False)
    with pytest.raises(DiagramError, match="this kind of computer"):
        picture("flowchart LR\n A --> B")
    assert RED in colours('<svg><circle r="50" fill="red"/></svg>')


def test_entities_that_multiply_are_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(DiagramError):
        asking.draw(order(f'<!DOCTYPE svg [<!ENTITY e0 "ha">{entities}]><svg><text>&e10;</text></svg>'))


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        pytest.param("MOST_SECONDS", 0.6, marks=not_under_wine("Wine does not tell a child's processor time")),
        ("_MOST_BYTES", 30 * 10**6),
    ],
)
def test_a_drawing_that_takes_too_much_is_ended(monkeypatch, limit, value):
    before = psutil.Process().children()
    monkeypatch.setattr(asking, limit, value)
    with pytest.raises(DiagramError, match="too intricate"):
        asking.draw(order(SLOW, 2000))
    assert psutil.Process().children() == before


def test_a_drawing_that_is_no_longer_wanted_is_ended():
    before, answers = psutil.Process().children(), iter([False, False, True])
    with pytest.raises(CancelledByUserError):
        asking.draw(order(SLOW, 2000), lambda: next(answers))
    assert psutil.Process().children() == before
