"""What the benchmark measured, and the statistics drawn from it."""

from dataclasses import dataclass, field
from statistics import median

NNOPT = "nnopt"
UNOPTIMISED = "nnopt -O0"
# The name shown, and the Python package.
PEERS = {"ONNX Runtime": "onnxruntime", "OpenVINO": "openvino"}
# These always use the widest vectors that the CPU has.
UNCAPPABLE_PEERS = ("ONNX Runtime",)


@dataclass(frozen=True)
class Setup:
    cpu: str
    threads: int
    peak_gflops: float
    batch: int
    unoptimised: bool
    rounds: int
    runs: int
    peer_versions: dict[str, str]
    idle_bytes: int
    # These use wider vectors than the others may. They are timed, but set no ratio.
    uncapped_peers: tuple[str, ...]


@dataclass(frozen=True)
class Round:
    """One process: it loads the model, warms up, and times some runs."""

    load_ms: float
    run_ms: list[float]
    peak_bytes: int

    @property
    def latency_ms(self) -> float:
        return median(self.run_ms)


@dataclass
class Entry:
    """One contestant on one model."""

    error: float | None = None
    failure: str | None = None
    rounds: list[Round] = field(default_factory=list)

    @property
    def latency_ms(self) -> float:
        return median(each.latency_ms for each in self.rounds)

    @property
    def load_ms(self) -> float:
        return median(each.load_ms for each in self.rounds)

    @property
    def peak_bytes(self) -> int:
        return max(each.peak_bytes for each in self.rounds)

    def speedup_over(self, other: "Entry") -> float | None:
        """Pairs the rounds, so that a slow spell of the machine affects both sides alike."""
        if self.failure or other.failure:
            return None
        # One side may have left the contest early.
        pairs = zip(self.rounds, other.rounds, strict=False)
        return median(theirs.latency_ms / ours.latency_ms for ours, theirs in pairs)


@dataclass(frozen=True)
class ModelResult:
    name: str
    file_bytes: int
    entries: dict[str, Entry]
    # None if nnopt failed.
    gflop: float | None
    uncapped_peers: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not any(each.failure for name, each in self.entries.items() if name not in PEERS)

    def share_of_peak(self, entry: Entry, setup: Setup) -> float | None:
        if entry.failure or self.gflop is None:
            return None
        return self.gflop / (entry.latency_ms / 1000) / setup.peak_gflops

    @property
    def faster_peer(self) -> str | None:
        alike = [name for name in PEERS if name not in self.uncapped_peers]
        working = [name for name in alike if not self.entries[name].failure]
        return min(working, key=lambda name: self.entries[name].latency_ms, default=None)

    @property
    def ratio_to_faster_peer(self) -> float | None:
        peer = self.faster_peer
        return self.entries[NNOPT].speedup_over(self.entries[peer]) if peer else None

    @property
    def rewrite_speedup(self) -> float | None:
        unoptimised = self.entries.get(UNOPTIMISED)
        return self.entries[NNOPT].speedup_over(unoptimised) if unoptimised else None
