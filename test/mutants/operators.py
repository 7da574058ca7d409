"""The ways in which one node is changed: mutmut's, and those that take a check away."""

import libcst as cst
from mutmut.mutation.mutators import mutation_operators

OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
STATEMENTS = (cst.Expr, cst.Raise, cst.Return, cst.Del, cst.Break, cst.Continue, cst.Assign)


def _no_statement(node):
    if isinstance(node, cst.Assign) and isinstance(node.targets[0].target, cst.Name):
        return  # mutmut sets it to None
    if isinstance(node, cst.Return) and getattr(node.value, "value", None) == "None":
        return  # a function's last word anyway
    yield cst.Pass()


def _one_operand(node):
    for kept in (node.left, node.right):
        yield kept.with_changes(lpar=[*node.lpar, *kept.lpar], rpar=[*kept.rpar, *node.rpar])


def _always(node):
    yield node.with_changes(test=cst.Name("True"))


def _opposite(node):
    if node.value in OPPOSITES:
        yield cst.Name(OPPOSITES[node.value])


def _no_field(node):
    yield cst.FormattedStringText("")


OPERATORS = [
    # Taking out a case's statement does what mutmut's taking out of the case does.
    *(each for each in mutation_operators if each[1] != "match"),
    (STATEMENTS, "statement", _no_statement),
    (cst.BooleanOperation, "operand", _one_operand),
    (cst.CompIf, "filter", _always),
    (cst.Name, "opposite", _opposite),
    (cst.FormattedStringExpression, "field", _no_field),
]
