"""The mutants of a module.

`mutmut run` would skip properties, constants, the defaults of fields and all inside `len` and
`isinstance`. Here only types, decorators and docstrings are left alone.
"""

import re
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import libcst as cst
import libcst.matchers as m
from libcst.metadata import MetadataWrapper, PositionProvider, WhitespaceInclusivePositionProvider

from mutants.operators import OPERATORS

TYPE_ALIAS = m.Assign([m.AssignTarget(m.Name(m.MatchRegex(r"[A-Z][a-z]\w*|__all__")))])
DOCSTRING = m.Expr(m.SimpleString())
PROSE = re.compile(r"[\w,] ")


@dataclass(frozen=True)
class Mutant:
    path: Path
    source: str  # of the whole module
    scope: tuple[str, ...] = ()  # the class and function around the change
    lines: range | None = None  # of its statement, unless that runs on import
    change: str = ""
    wording: bool = False  # only the letter case or padding of prose differs

    @property
    def key(self):
        """Free of line numbers, so that it outlasts changes to other lines."""
        return f"{'.'.join((self.path.stem, *self.scope))}: {self.change}"


def mutants_of(path):
    source = path.read_text()
    wrapper = MetadataWrapper(cst.parse_module(source))
    places = wrapper.resolve(PositionProvider)
    spans = wrapper.resolve(WhitespaceInclusivePositionProvider)
    offsets = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]
    for node, scope, statement in _walk(wrapper.module, (), None):
        for kinds, name, operator in OPERATORS:
            for changed in operator(node) if isinstance(node, kinds) else ():
                start, end = (offsets[at.line] + at.column for at in _ends(spans[node]))
                mutated = source[:start] + wrapper.module.code_for_node(changed) + source[end:]
                lines = None
                if statement:
                    first, last = _ends(places[statement])
                    lines = range(first.line, last.line + 1)
                wording = name.startswith("string.") and bool(PROSE.search(source[start:end]))
                wording = wording and isinstance(node, cst.SimpleString)
                yield Mutant(path, mutated, scope, lines, _change(source, mutated), wording)


def _walk(node, scope, statement):
    """Each node, with the names around it and, in a function, its innermost statement."""
    if isinstance(node, cst.Annotation | cst.Decorator):
        return
    if isinstance(node, cst.Assign | cst.Expr) and m.matches(node, TYPE_ALIAS | DOCSTRING):
        return
    if isinstance(node, cst.ClassDef | cst.FunctionDef) and not statement:
        scope = (*scope, node.name.value)
    if isinstance(node, cst.FunctionDef) or (statement and isinstance(node, cst.BaseStatement)):
        statement = node
    yield node, scope, statement
    for child in node.children:
        yield from _walk(child, scope, statement)


def _ends(span):
    return span.start, span.end


def _change(source, mutated):
    old, new = ([line.strip() for line in text.splitlines()] for text in (source, mutated))
    for end in (0, -1):
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    return f"{' '.join(old)}  =>  {' '.join(new) or '(nothing)'}"
