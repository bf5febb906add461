"""Functions whose results differ from run to run."""

from seatrial.lint.facts.observations import Fact, Origin
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library.handlers import handles
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import UNKNOWN, Data, Number, Value, text_of


@handles("time.time time.perf_counter time.monotonic time.process_time timeit.default_timer")
def _stopwatch(trace: Trace, name: str, arguments: Arguments) -> Value:
    return Data(Origin("clock"), "number")


@handles(
    "datetime.datetime.now datetime.datetime.utcnow datetime.datetime.today datetime.date.today"
)
def _calendar(trace: Trace, name: str, arguments: Arguments) -> Value:
    trace.seen.add(Fact("clock", f"{name.partition('.')[2]}()", arguments.place))
    return UNKNOWN


@handles("time.sleep asyncio.sleep")
def _sleep(trace: Trace, name: str, arguments: Arguments) -> Value:
    if isinstance(seconds := arguments.get(0), Number):
        trace.seen.add(Fact("sleep", text_of(seconds), arguments.place), firm=not trace.looping)
    return UNKNOWN


@handles(
    "random.seed numpy.random.seed random.Random numpy.random.default_rng numpy.random.RandomState "
    "numpy.random.Generator numpy.random.SeedSequence numpy.random.PCG64 numpy.random.PCG64DXSM "
    "numpy.random.MT19937 numpy.random.Philox numpy.random.SFC64"
)
def _seed(trace: Trace, name: str, arguments: Arguments) -> Value:
    if not arguments.values:
        trace.seen.add(Fact("random", name, arguments.place, "generator"))
    trace.seen.seeded |= name.endswith("seed") and bool(arguments.values)
    return UNKNOWN
