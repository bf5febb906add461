"""The ways in which a ``test.sh`` starts Python."""

import re

LEAD = r"(?m)(?P<lead>^[ \t]*|[;&|(] *|\b(?:if|then|exec) +(?:! +)?|\btimeout +\S+ +|\w=\S+ +)"
PYTHON = r"(?P<python>(?:/[\w/.-]+/)?python[\d.]*)"
PYTEST_RUN = re.compile(rf"{LEAD}(?:{PYTHON} +(?:-I +)?-m +)?pytest(?= |$)")
SCRIPT_RUN = re.compile(rf"{LEAD}{PYTHON} +(?:-[IB] +)*(?=[\"']?[/$]\S+\.py\b)")
INLINE_RUN = re.compile(rf"{LEAD}{PYTHON} +(?:-I +)?(?=- )")
