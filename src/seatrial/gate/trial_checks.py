"""Doing the checks of one task that need trials."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from seatrial.engines.protocol import TimedOutError
from seatrial.errors import SeatrialError
from seatrial.gate import settling
from seatrial.gate.bench import Bench
from seatrial.gate.reach import within_reach
from seatrial.gate.results import Check
from seatrial.tree import TooLargeError
from seatrial.trials.faults import as_trial_error

TrialCheck = Callable[[Bench], Check]


def run_checks(
    bench: Bench, checks: Mapping[str, TrialCheck], record: Callable[[Check], None]
) -> None:
    # Together, so that no core idles. Trials start in the order asked for: cheapest first.
    with ThreadPoolExecutor(len(checks), "seatrial-check") as pool:
        list(pool.map(lambda name: record(_run_check(name, checks[name], bench)), checks))


def _run_check(name: str, check: TrialCheck, bench: Bench) -> Check:
    try:
        return settling.apply_settled(within_reach(name, check, bench), bench.expectations)
    except (SeatrialError, OSError, TimedOutError, TooLargeError) as error:
        return Check(name, "error", as_trial_error(error).message)
    except Exception as error:  # One check, perhaps another package's, must not end a batch.
        bench.runner.cancel.check()
        cause = f"{type(error).__name__}: {error}"
        return Check(name, "error", f"The check itself failed: {cause}. Report this to its makers.")
