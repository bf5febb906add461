"""The templates' environment, in which every value is escaped.

A result's styles are inline and it has no script, since that is all that JupyterLab keeps of an
untrusted notebook. Tints are translucent and text inherits its colour, to suit both themes.
"""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial._util.plain_text import plain
from seatrial.results import Trial
from seatrial.results.logs import read_log
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.results.sidecar_files import sidecar_files
from seatrial.views import phrases
from seatrial.views.steps import STEP_HELPERS

if TYPE_CHECKING:
    import jinja2

# A notebook keeps every byte of a view, so long output is cut and many trials are only listed.
_SHOWN_BYTES = 12_000
_DETAILED_TRIALS = 25


Helper = Callable[..., object]


def render(name: str, /, *helpers: Helper, **values: object) -> str:
    """Fill in ``templates/NAME.html``, which calls each helper by its name."""
    named = {helper.__name__: helper for helper in helpers}
    return _environment().get_template(f"{name}.html").render(**named, **values)


def excerpt(trial: Trial, name: str, limit: int = _SHOWN_BYTES) -> str:
    text = read_log(trial.path, name, limit)
    return "" if text.count("\ufffd") > len(text) // 20 else text  # Binary data.


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("seatrial.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.globals.update(
        {helper.__name__: helper for helper in STEP_HELPERS},
        phrases=phrases,
        short_path=short_path,
        excerpt=excerpt,
        sidecar_files=sidecar_files,
        script_file=f"agent/{AGENT_SCRIPT_FILE}",
        detailed_trials=_DETAILED_TRIALS,
    )
    return environment


def error_view(error: SeatrialError) -> str:
    return render("error", message=str(error))
