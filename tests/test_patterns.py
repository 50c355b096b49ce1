"""Before 3.11.5, Python keeps the half-matched last round of `(?:...)*+`. It gets `(?>...)*+` right."""

import ast
import re
import warnings
from re import _parser

from tests.support.parts import PROJECT


def texts(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "1" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def possessively_repeated(tree):
    if isinstance(tree, tuple) and tree[0] is _parser.POSSESSIVE_REPEAT:
        yield [kind.name for kind, _ in tree[1][2]]
    if isinstance(tree, tuple | list | _parser.SubPattern):
        for part in tree:
            yield from possessively_repeated(part)


def test_a_group_that_is_repeated_possessively_is_atomic():
    found = []
    for path in (PROJECT / "chatdesk").rglob("*.py"):
        for text in (each for each in texts(path.read_text(encoding="utf-8")) if "+" in each):
            try:
                with warnings.catch_warnings(action="ignore"):
                    tree = _parser.parse(text)
            except re.error:  # Most texts are no patterns.
                continue
            found += [(path.name, kinds) for kinds in possessively_repeated(tree)]
    safe = [["ATOMIC_GROUP"], ["ANY"], ["IN"], ["LITERAL"], ["NOT_LITERAL"]]
    assert [(name, kinds) for name, kinds in found if kinds not in safe] == []
    assert any(kinds == ["ATOMIC_GROUP"] for _, kinds in found)
