"""Functions and Ifs, which the importer inlines."""

import numpy as np
import onnx
import pytest
from commands import assert_equal, assert_refused, feed, parse, run, run_all, save

X = np.array([[-2, -0.25, 1], [0.25, 3, -4]], np.float32)
SIGNATURE = "(float[2,3] x) => (y)"


def function(text, opset=18, overload=""):
    options = f'domain: "my", overload: "{overload}", opset_import: ["" : {opset}, "my" : 1]'
    return f"<{options}> {text}\n"


def test_attributes_are_given_defaulted_or_left_out():
    model = (
        """(float[2,3] x) => (given, defaulted, forwarded, left_out) {
            given = my.Leak<slope=0.5>(x)
            defaulted = my.Leak(x)
            forwarded = my.Outer<factor=0.125>(x)
            left_out = my.Outer(x)
        }"""
        + function(
            "Leak<slope: float = 0.25>(a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"
        )
        + function("Outer<factor>(a) => (b) { b = my.Leak<slope: float = @factor>(a) }")
    )
    for y, slope in zip(run_all(save(model), *feed(X)), (0.5, 0.25, 0.125, 0.25), strict=True):
        assert_equal(y, np.where(X < 0, slope * X, X))


def test_optional_inputs_and_outputs():
    model = """(float[2,3] x) => (below, above, negated) <float one = {1}> {
            below = my.Bound(x, , one)
            above, negated = my.Bound(x, one)
        }""" + function("Bound(a, low, high) => (b, c) { b = Clip(a, low, high) c = Neg(a) }")
    expected = (np.minimum(X, 1), np.maximum(X, 1), -X)
    for y, wanted in zip(run_all(save(model), *feed(X)), expected, strict=True):
        assert_equal(y, wanted)


def test_names_are_local_and_overloads_are_distinct():
    model = (
        SIGNATURE
        + "{ t = my.F(x) u = my.F:twice(t) y = Add(u, t) }"
        + function("F(y) => (x) { t = Neg(y) x = Relu(t) }")
        + function("F(y) => (x) { x = Add(y, y) }", overload="twice")
    )
    assert_equal(run(save(model), *feed(X)), 3 * np.maximum(-X, 0))


def test_a_function_has_its_own_opset():
    model = "(float[2,3] x) => (old, new) { old = my.F(x) new = Softmax<axis=0>(x) }" + function(
        "F(a) => (b) { b = Softmax<axis=0>(a) }", opset=11
    )
    old, new = run_all(save(model), *feed(X))
    np.testing.assert_allclose(old, np.exp(X) / np.exp(X).sum(), rtol=1e-5)
    np.testing.assert_allclose(new, np.exp(X) / np.exp(X).sum(0), rtol=1e-5)


def test_standard_body_newer_than_the_model_with_a_default_attribute():
    y = run(save(parse(SIGNATURE + "{ y = Shrink<bias=1.5>(x) }", opset=9)), *feed(X))
    assert_equal(y, np.where(np.abs(X) > 0.5, X - 1.5 * np.sign(X), 0))


def test_standard_body_that_depends_on_the_node():
    model = """(float[2,3] x, int64[2] labels) => (each, total) {
        each = NegativeLogLikelihoodLoss<reduction="none">(x, labels)
        total = NegativeLogLikelihoodLoss<reduction="sum">(x, labels)
    }"""
    each, total = run_all(save(model), *feed(X, np.array([2, 1])))
    assert_equal(each, -X[[0, 1], [2, 1]])
    assert total == each.sum()


BY_BATCH = """(float[n,3] x) => (y) <int64[1] one = {1}, float outer = {10}> {
    size = Shape<end=1>(x)
    single = Equal(size, one)
    [choice] y = If(single) <
        then_branch = a () => (t) <float own = {2}> { s = Mul(x, own) t = Add(s, outer) },
        else_branch = b () => (t) { t = If(single) <
            then_branch = c () => (u) { u = my.NeverReached(x) },
            else_branch = d () => (u) { u = Sub(late, outer) }
        > }
    >
    late = Neg(x)
}"""


def test_if_follows_the_input_shape():
    assert_equal(run(save(BY_BATCH), *feed(X[:1])), X[:1] * 2 + 10)
    assert_equal(run(save(BY_BATCH), *feed(X)), -X - 10)


def test_if_in_a_function_sees_its_attributes():
    model = (
        SIGNATURE
        + "{ y = my.F<flag=bool {0}, factor=3.0>(x) }"
        + function("""F<flag, factor>(a) => (b) {
            c = Constant<value: tensor = @flag>()
            b = If(c) <
                then_branch = t () => (a) {},
                else_branch = e () => (r) { k = Constant<value_float: float = @factor>()
                                            r = Mul(a, k) }>
        }""")
    )
    assert_equal(run(save(model), *feed(X)), 3 * X)


def branches(then, otherwise):
    return f"<then_branch = a () => (t) {{ {then} }}, else_branch = b () => (t) {{ {otherwise} }}>"


def test_only_a_taken_branch_has_unsupported_operators():
    model = f"""{SIGNATURE} <bool yes = {{1}}> {{
        u = If(yes) {branches("s = my.A(x) t = my.A(s)", "t = my.Skipped(x)")}
        y = If(yes) {branches("t = my.B(u)", "t = Relu(u)")}
    }}"""
    listed = "my.A (2 nodes); and in If branches that may be taken: my.B (1 node)\n"
    assert_refused([save(model)], "node 'u': unsupported operators: " + listed)


def test_unsupported_operators_are_counted_through_functions():
    model = (
        SIGNATURE
        + "{ a = my.F(x) b = my.F(a) c = Blur(b) y = Align(c) }"
        + function("F(a) => (c) { b = Blur(a) c = my.G(b) }")
        + function("Uncalled(a) => (b) { b = my.H(a) }")
    )
    assert_refused([save(model)], ": Align (1 node), Blur (3 nodes), my.G (2 nodes)\n")


def chain(length, body):
    """Returns a model in which each of `length` functions calls the next as `body` does."""
    links = [function(f"F{i}(a) => (b) {{ {body.format(i + 1)} }}") for i in range(length - 1)]
    last = function(f"F{length - 1}(a) => (b) {{ b = Neg(a) }}")
    return SIGNATURE + "{ y = my.F0(x) }" + "".join(links) + last


def nested_ifs(depth):
    model = parse(SIGNATURE + "<bool yes = {1}> {}")
    graph, name = model.graph, "y"
    for level in range(depth):
        node = graph.node.add(op_type="If", input=["yes"], output=[name])
        name = f"t{level}"
        for branch, result in (("else_branch", "x"), ("then_branch", name)):
            graph = node.attribute.add(name=branch, type=onnx.AttributeProto.GRAPH).g
            graph.output.add(name=result)
    graph.node.add(op_type="Neg", input=["x"], output=[name])
    return model


@pytest.mark.parametrize("build", [nested_ifs, lambda depth: chain(depth, "b = my.F{}(a)")])
def test_nesting_limit(build):
    assert_equal(run(save(build(64)), *feed(X)), -X)
    assert_refused([save(build(65))], "node 'y': the nesting", "limit of 64 levels")


def test_functions_that_double_at_each_level():
    model = chain(60, "t = my.F{0}(a) b = my.F{0}(t)")
    assert_refused([save(model)], "node 'y'", "limit of 1000000 nodes")


NEGATE = function("F(a) => (b) { b = Neg(a) }")
EITHER = branches("t = Neg(x)", "t = Abs(x)")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "{ y = my.F(x) }"
            + function("F(a) => (b) { b = my.G(a) }")
            + function("G(a) => (b) { b = my.F(a) }"),
            "node 'y': function 'F' calls itself",
        ),
        ("{ y = my.F(x, x) }" + NEGATE, "node 'y': F takes 1 inputs, not 2"),
        ("{ y, z = my.F(x) }" + NEGATE, "node 'y': F has 1 outputs, not 2"),
        ("{ y = my.F(x) }" + NEGATE + NEGATE, "function 'F' is defined twice"),
        (
            "{ [call] y = my.F(x) }" + function("F(a) => (b) { [sum] b = Add(a, x) }"),
            "node 'call/sum': input 'x' is not defined",
        ),
        (
            "<int64[1] s = {2}> { y = CenterCropPad<axes=[5]>(x, s) }",
            "(in ONNX's definition of CenterCropPad)",
        ),
        (f"<float c = {{1}}> {{ y = If(c) {EITHER} }}", "expects 'cond' to be a bool"),
        (f"<bool c = {{1}}> {{ y, z = If(c) {EITHER} }}", "1 outputs, but needs 0 and 2"),
        (f"<bool c = {{1}}> {{ z = If(c) {EITHER} y = Neg(t) }}", "input 't' is not defined"),
        (
            f"<bool c = {{1}}> {{ y = If(c) {branches('t = Neg(y)', 't = Neg(x)')} }}",
            "the graph has a cycle",
        ),
    ],
)
def test_bad_functions_and_ifs(text, cause):
    assert_refused([save(SIGNATURE + text)], "m.onnx: error: ", cause)
