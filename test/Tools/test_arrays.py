"""Arrays as users save them."""

import io

import numpy as np
import pytest
from commands import assert_equal, assert_refused, feed, run, run_all, save

CUBE = np.arange(24).reshape(2, 3, 4)
NAMES = {"float32": "float", "float64": "double"}


def save_identity(*dtypes):
    """Saves a model that returns its inputs, which have CUBE's shape."""
    inputs = [f"{NAMES.get(dtype, dtype)}[2,3,4] x{i}" for i, dtype in enumerate(dtypes)]
    return save(f"({', '.join(inputs)}) => ({', '.join(inputs)}) {{}}")


def to_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
def test_every_type_in_every_order(order, byte_order):
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    dtypes = ["bool", "float16", "float32", "float64", *integers]
    arrays = [(CUBE - 5).astype(dtype) for dtype in dtypes]
    saved = [array.astype(array.dtype.newbyteorder(byte_order), order) for array in arrays]
    for y, wanted in zip(run_all(save_identity(*dtypes), *feed(*saved)), arrays, strict=True):
        assert_equal(y, wanted)


def test_conversions():
    cases = [
        (CUBE / 7, "float32"),
        (np.where(CUBE > 9, np.inf, np.nan), "float32"),
        ((CUBE / 7).astype(np.float32), "float16"),
        ((CUBE / 7).astype(np.float16), "float64"),
        (-CUBE.astype(np.int32), "int64"),
        (-CUBE, "int8"),
        ((CUBE + 200).astype(np.uint8), "int64"),
        (CUBE + 200, "uint8"),
        (CUBE > 9, "int64"),
        (CUBE % 2, "bool"),
    ]
    arrays, dtypes = zip(*cases, strict=True)
    outputs = run_all(save_identity(*dtypes), *feed(*arrays))
    for y, (array, dtype) in zip(outputs, cases, strict=True):
        assert_equal(y, array.astype(dtype))


@pytest.mark.parametrize(
    ("value", "dtype", "cause"),
    [
        (np.int64(2**31), "int32", "int64 value 2147483648 does not fit in int32"),
        (np.int8(-1), "uint64", "int8 value -1 does not fit in uint64"),
        (np.uint64(2**63), "int64", "value 9223372036854775808 does not fit in int64"),
        (np.int64(2), "bool", "value 2 does not fit in bool"),
        (np.float64(1e39), "float32", "value 1e+39 does not fit in float32"),
        (np.uint8(1), "float32", "expected float32 elements, but got uint8"),
        (np.float32(1), "int64", "expected int64 elements, but got float32"),
    ],
)
def test_conversions_that_are_refused(value, dtype, cause):
    flags = feed(np.full(CUBE.shape, value))
    assert_refused([save_identity(dtype), *flags], "input 'x0' from 'input_0.npy'", cause)


@pytest.mark.parametrize(
    "contents",
    [
        to_bytes(CUBE, (2, 0)),
        to_bytes(CUBE, (3, 0)),
        to_bytes(CUBE).replace(b"(2, 3, 4), }   ", b"(2L, 3L, 4L), }"),
        to_bytes(CUBE).replace(b"'", b'"'),
    ],
    ids=["version 2", "version 3", "Python 2", "double quotes"],
)
def test_headers(folder, contents):
    (folder / "x.npy").write_bytes(contents)
    assert_equal(run(save_identity("int64"), "--input=x.npy"), CUBE)


BAD_FILES = {
    "cut off in its header": to_bytes(CUBE)[:20],
    "is cut off": to_bytes(CUBE)[:-1],
    "is too long": to_bytes(CUBE) * 2,
    "version is not 1, 2 or 3": to_bytes(CUBE).replace(b"NUMPY\x01", b"NUMPY\x04"),
    "must have the shape 2x3x4, not 1x3x4": to_bytes(CUBE[:1]),
    "must have the shape 2x3x4, not 24": to_bytes(CUBE.ravel()),
    "shape (2, -3, 4) is not valid": to_bytes(CUBE).replace(b"3, 4), } ", b"-3, 4), }"),
    "dtype 'c8' is not supported": to_bytes(CUBE.astype(np.complex64)),
    "dtype 'O' is not supported": to_bytes(CUBE.astype(object)),
    "not that of a plain array": to_bytes(np.zeros(2, [("a", "f4")])),
    "this is an archive": b"PK\x03\x04",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files(folder, cause):
    (folder / "x.npy").write_bytes(BAD_FILES[cause])
    assert_refused([save_identity("int64"), "--input=x.npy"], "x.npy", cause)
