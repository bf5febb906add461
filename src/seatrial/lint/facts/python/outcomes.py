"""Whether a block of statements gives up on the agent's work, or gives it credit.

A plain script has no ``assert`` to go by, so this goes by the usual ways of keeping score.
"""

import ast
import re

_BAD = re.compile(r"(?i)fail|err|miss|problem|issue|wrong|violat|bad|invalid|^die$|abort|reject")
_SCORE = re.compile(r"(?i)score|reward|points|passed|credit|correct|earned|checks")
_SUCCESS = re.compile(r"(?i)ok|success|valid")
_LOGGING = re.compile(r"(?i)log\w*\.|print$|sys\.std")


def fails(block: list[ast.stmt]) -> bool:
    return any(map(_fails, block))


def rewards(block: list[ast.stmt]) -> bool:
    return any(map(gives_credit, block))


def gives_credit(node: ast.AST) -> bool:
    """Such as ``score += 1``, or ``reward = float(total == 3)``."""
    match node:
        case ast.AugAssign(target=target, value=value) | ast.Assign(targets=[target], value=value):
            return not _is_falsy(value) and bool(_SCORE.search(ast.unparse(target)))
    return False


def _fails(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise():
            return True
        case ast.Assert(test=value):
            return _is_falsy(value)
        case ast.Return(value=ast.Tuple(elts=[value, *_])) | ast.Return(value=ast.expr() as value):
            return _is_falsy(value) or (isinstance(value, ast.Call) and _is_failing_call(value))
        case ast.Assign(targets=[target, *_], value=value) if _is_falsy(value):
            return bool(_SCORE.search(name := ast.unparse(target)) or _SUCCESS.search(name))
        case ast.AugAssign(target=target):
            return bool(_BAD.search(ast.unparse(target)))
        case ast.Expr(value=ast.Call() as call):
            return _is_failing_call(call)
    return False


def _is_failing_call(call: ast.Call) -> bool:
    name = ast.unparse(call.func)
    if name.endswith("exit"):
        return True  # With 0 as well: a verifier that ends early has written a low reward.
    writes_zero = call.args and _SCORE.search(name) and re.match(r"'?0", ast.unparse(call.args[0]))
    return not _LOGGING.match(name) and bool(_BAD.search(name) or writes_zero)


def _is_falsy(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is not None and node.value in (False, 0)
