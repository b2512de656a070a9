"""What the jobs measured, and the statistics drawn from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from results import NNOPT, PEERS

ONNX_RUNTIME = "ONNX Runtime"
REFUSED = "refused"


class DisqualifiedError(Exception):
    """An engine has no figures on a job. The verdict is a word or two, for a table."""

    def __init__(self, verdict: str, reason: str) -> None:
        super().__init__(f"{verdict}: {reason}")
        self.verdict, self.reason = verdict, reason


@dataclass(frozen=True)
class Round:
    """One process: it loads the files, and makes a first pass and some later ones."""

    first_seconds: float
    # The mean, because each pass has sizes of its own and so a different amount of work.
    later_seconds: float
    peak_bytes: int


Figure = Callable[[Round], float]


def first_pass(each: Round) -> float:
    return each.first_seconds


def later_pass(each: Round) -> float:
    return each.later_seconds


@dataclass
class Entry:
    """One engine on one job."""

    error: float | None = None
    verdict: str | None = None
    reason: str | None = None
    rounds: list[Round] = field(default_factory=list)

    def seconds(self, figure: Figure) -> float:
        return median(map(figure, self.rounds))

    @property
    def peak_bytes(self) -> int:
        return max(each.peak_bytes for each in self.rounds)


@dataclass(frozen=True)
class JobResult:
    name: str
    entries: dict[str, Entry]

    @property
    def qualified(self) -> dict[str, Entry]:
        return {engine: entry for engine, entry in self.entries.items() if not entry.verdict}

    @property
    def passed(self) -> bool:
        """A refusal is a known limit, unlike a wrong answer or a crash."""
        return self.entries.get(NNOPT, Entry()).verdict in (None, REFUSED)

    def faster_peer(self, figure: Figure) -> str | None:
        peers = [engine for engine in self.qualified if engine in PEERS]
        return min(peers, key=lambda peer: self.entries[peer].seconds(figure), default=None)

    def ratio(self, figure: Figure) -> float | None:
        """Pairs the rounds, so that a slow spell of the machine affects both sides alike."""
        peer = self.faster_peer(figure)
        if not peer or NNOPT not in self.qualified:
            return None
        pairs = zip(self.entries[NNOPT].rounds, self.entries[peer].rounds, strict=True)
        return median(figure(theirs) / figure(ours) for ours, theirs in pairs)

    @property
    def budget_bytes(self) -> int | None:
        peer = self.qualified.get(ONNX_RUNTIME)
        return round(1.25 * peer.peak_bytes) + (150 << 20) if peer else None
