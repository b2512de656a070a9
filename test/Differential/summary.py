"""Counts the graphs in which each rewrite fired, and each kind of kernel ran."""

from collections import Counter

from comparison import Outcome

REWRITES = [
    "ops widened to f32",
    "identities removed",
    "dropouts bypassed",
    "batch norms raised",
    "GELUs raised",
    "SiLUs raised",
    "hard swishes raised",
    "layer norms raised",
    "RMS norms raised",
    "softmaxes raised",
    "attention blocks raised",
    "ops folded into constants",
    "pairs of reshapes or transposes merged",
    "per-channel chains collapsed",
    "per-channel chains folded into the op before",
    "per-channel chains folded into the op after",
    "pads folded into convolutions",
    "biases merged",
    "ops merged as post-ops",
    "ops moved in front of a reshape",
    "projections merged for attention",
    "poolings moved before a convolution",
    "ops narrowed to the part that is read",
    "filters cropped to the image",
    "bias gradients merged",
    "ops switched to inference",
    "transposes folded into an operand",
    "transposes added",
    "transposes removed",
    "data formats changed",
    "ops given a blocked format",
    "convolutions given Winograd's algorithm",
    "attentions given grouped queries",
    "pairs of transposes cancelled across a reshape",
    "lookups moved onto integers",
    "transposes of quantised weights absorbed",
    "quantised matrices arranged in rows",
    "rotary embeddings fused",
    "integer sums merged with their scales",
    "ops moved onto integers",
    "average pools made convolutions",
    "needless roundings removed",
    "tensors of signed bytes made unsigned",
    "quantised constants made floats",
    "layers on integers",
]
OPEN_REWRITES = [
    "transposed convolutions made plain",
    "outer products made elementwise",
    "norms of images freed of their format",
]
KERNELS = [
    "generated loop",
    "Winograd",
    "prologue",
    "concat in place",
    "native.convolution",
    "native.depthwise_block",
    "native.attention",
    "native.layer_normalization",
    "native.rms_normalization",
    "native.dequantizing_matmul",
    "native.map",
    "native.pooling",
    "native.quantized_convolution",
    "native.dynamic_quantize",
    "native.recurrence",
    "dnnl.convolution",
    "dnnl.deconvolution",
    "dnnl.convolution_backward_weights",
    "dnnl.matmul",
    "dnnl.pooling",
    "dnnl.rnn",
    "dnnl.softmax",
    "dnnl.reduction",
    "dnnl.eltwise",
    "dnnl.binary",
    "dnnl.concat",
    "dnnl.reorder",
]
# Of all graphs. What occurs in fewer is hardly tested.
RARE_SHARE = 0.005


class Summary:
    def __init__(self) -> None:
        self.graphs = 0
        self.rewrites = Counter(dict.fromkeys(REWRITES, 0))
        self.kernels = Counter(dict.fromkeys(KERNELS, 0))
        self.calls: Counter[str] = Counter()
        self.exports: Counter[str] = Counter()
        self.failed: list[int] = []
        self.overruled: list[int] = []

    def add(self, seed: int, outcome: Outcome) -> None:
        self.graphs += 1
        self.rewrites.update(outcome.rewrites)
        self.kernels.update(outcome.kernels)
        self.calls.update(outcome.calls)
        self.exports.update(outcome.exports)
        if outcome.failure:
            self.failed.append(seed)
        if outcome.overruled:
            self.overruled.append(seed)

    def _describe_coverage(self) -> list[str]:
        if self.exports:
            kinds = ", ".join(f"{count} {kind}" for kind, count in self.exports.most_common())
            return [f"Exports: {kinds}"]
        lines = []
        for title, counts in ("rewrite", self.rewrites), ("kernel", self.kernels):
            lines += ["", f" graphs  {title}"]
            lines += [f"{count:7}  {name}" for name, count in counts.most_common()]
        least = max(1, RARE_SHARE * self.graphs)
        expected = REWRITES + OPEN_REWRITES * bool(self.calls)
        rare = [name for name in expected if self.rewrites[name] < least]
        rare += [name for name in KERNELS if self.kernels[name] < least]
        lines += ["", f"In under {RARE_SHARE:.1%} of the graphs: {'; '.join(rare) or 'nothing'}"]
        if self.calls:
            kinds = ", ".join(f"{count} {kind}" for kind, count in self.calls.most_common())
            lines.append(f"Calls at other sizes: {kinds}")
        return lines

    def __str__(self) -> str:
        lines = self._describe_coverage()
        judge = "the reference level" if self.exports else "onnx.reference"
        for title, seeds in (
            (f"ONNX Runtime overruled by {judge}", self.overruled),
            ("Failed", self.failed),
        ):
            listed = f", seeds {' '.join(map(str, sorted(seeds)))}" if seeds else ""
            lines.append(f"{title}: {len(seeds)} of {self.graphs} graphs{listed}")
        return "\n".join(lines)
