"""``seatrial calibrate``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.JUDGE


def calibrate(
    path: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A CSV file, or a graded job or folder.")
    ],
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Measure a judge against reference labels, for each system and each criterion."""
    from seatrial.judge.calibration.items import require_no_labels
    from seatrial.judge.calibration.run import calibrate as calibrate_judge
    from seatrial.views.calibration import calibration_data, calibration_lines

    with output.json_on_error(as_json, systems=[]):
        calibration = calibrate_judge(path)
        if csv:
            require_no_labels(csv)
        as_data = calibration_data if as_json else None
        output.print_result(calibration, as_data, calibration_lines, csv)
    is_measured = any(system.n for system in calibration.systems)
    raise typer.Exit(output.PASSED if is_measured else output.COULD_NOT_TELL)
