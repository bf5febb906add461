"""Whether a block of statements gives up on the agent's work, or gives it credit.

A plain script has no ``assert`` to go by, so this goes by the usual ways of keeping score.
"""

import ast
import re

_BAD = re.compile(r"(?i)fail|err|miss|problem|issue|wrong|violat|bad|invalid|^die$|abort|reject")
_SCORE = re.compile(r"(?i)score|reward|points|passed|credit|correct|earned")


def fails(block: list[ast.stmt]) -> bool:
    return any(map(_fails, block))


def rewards(block: list[ast.stmt]) -> bool:
    def is_credit(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.AugAssign | ast.Assign) and not _is_falsy(statement.value):
            target = (
                statement.target if isinstance(statement, ast.AugAssign) else statement.targets[0]
            )
            return bool(_SCORE.search(ast.unparse(target)))
        return False

    return any(map(is_credit, block))


def _fails(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise():
            return True
        case ast.Assert(test=value):
            return _is_falsy(value)
        case ast.Return(value=ast.Tuple(elts=[value, *_])) | ast.Return(value=ast.expr() as value):
            return _is_falsy(value) or (isinstance(value, ast.Call) and _is_failing_call(value))
        case ast.Assign(targets=[target, *_], value=value):
            name = ast.unparse(target)
            return _is_falsy(value) and bool(
                _SCORE.search(name) or re.search(r"ok|success|valid", name)
            )
        case ast.AugAssign(target=target):
            return bool(_BAD.search(ast.unparse(target)))
        case ast.Expr(value=ast.Call() as call):
            return _is_failing_call(call)
    return False


def _is_failing_call(call: ast.Call) -> bool:
    name = ast.unparse(call.func)
    gives_zero = (
        any(map(_is_falsy, call.args[:1])) or "'0" in "".join(map(ast.unparse, call.args[:1]))[:2]
    )
    if name.endswith("exit"):
        return True  # With 0 as well: a verifier that ends early has written a low reward.
    is_logging = re.search(r"(?i)^(log\w*\.|print$|sys\.std)", name)
    return not is_logging and bool(_BAD.search(name) or (gives_zero and _SCORE.search(name)))


def _is_falsy(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is not None and node.value in (False, 0)
