"""Every kind of data gives what the command gives for the same rows."""

import decimal
import sqlite3
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import polyak
from support import RANDHIE, VISITS, assert_same, assert_same_as_command, simulate

FORMULA = "y ~ x * g + factor(k) + flag"
# A pool must outlive every buffer that it gave out.
METERED = pa.proxy_memory_pool(pa.default_memory_pool())


class OnlyAStream:
    def __init__(self, frame):
        self.table = pa.table(frame)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


KINDS = {
    "pandas": lambda frame: frame,
    "pandas objects": lambda frame: frame.astype(object),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow table": pa.table,
    "arrow reader": lambda frame: pa.table(frame).to_reader(max_chunksize=77),
    "arrow stream": OnlyAStream,
    "dict": lambda frame: {name: column.array for name, column in frame.items()},
    "frames": lambda frame: (frame[start : start + 700] for start in range(0, 9000, 700)),
}


@pytest.fixture(scope="module")
def holed(tmp_path_factory):
    """A frame with a missing value in each kind of column, and its CSV file."""
    frame = simulate().astype({"k": "Int64", "flag": "boolean"})
    for row, column in enumerate(["y", "x", "g", "k", "flag", "w"]):
        frame.loc[[row, 2000 + row], column] = None
    path = tmp_path_factory.mktemp("holed") / "holed.csv"
    frame.to_csv(path, index=False)
    return frame, path


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_frame_gives_the_commands_bits(holed, kind):
    frame, path = holed
    fit = polyak.fit(FORMULA, KINDS[kind](frame), cluster="id", seed=7)
    assert fit.rows_dropped == 10
    assert_same_as_command(fit, "fit", path, "--formula", FORMULA, "--cluster", "id", "--seed", 7)


def test_real_data_gives_the_commands_bits():
    frames = pd.read_csv(RANDHIE), pl.read_csv(RANDHIE, infer_schema_length=None)
    fits = [polyak.fit(VISITS, data, "poisson") for data in (RANDHIE, *frames)]
    assert_same_as_command(fits[0], "fit", RANDHIE, "--formula", VISITS, "--family", "poisson")
    assert_same(fits[0], fits[1])
    assert_same(fits[0], fits[2])


def test_frames_longer_than_a_batch_match_their_files(tmp_path):
    frame = simulate(140_000).astype({"g": "category"})
    frame[:100].to_parquet(tmp_path / "a.parquet")
    frame[100:].to_parquet(tmp_path / "b.parquet")
    expected = polyak.fit(FORMULA, sorted(tmp_path.iterdir()), replicas=20)
    assert expected.rows_used == 140_000
    assert_same(polyak.fit(FORMULA, frame, replicas=20), expected)
    assert_same(polyak.fit(FORMULA, pl.from_pandas(frame), replicas=20), expected)


def test_terms_are_named_as_in_r(frame):
    names = polyak.fit("y ~ I(x^2) + g + factor(k) + flag + x:w", frame).params.index
    expected = "(Intercept) I(x^2) gb gc factor(k)2 factor(k)3 factor(k)4 flagTRUE x:w"
    assert list(names) == expected.split()


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_nan_and_null_drop_the_row_even_inside_a_comparison(frame, missing):
    x = pl.Series("x", [missing, *frame.x[1:]], dtype=pl.Float64)
    fit = polyak.fit("y ~ I(x > 0)", pl.from_pandas(frame).with_columns(x))
    assert fit.rows_dropped == 1
    assert fit.terms().equals(polyak.fit("y ~ I(x > 0)", frame[1:]).terms())


def test_a_categorical_keeps_its_order_and_loses_unused_levels(frame):
    order = ["c", "unused", "a", "b"]
    expected = polyak.fit("y ~ g", frame, levels={"g": ["c", "a", "b"]})
    assert list(expected.params.index) == ["(Intercept)", "ga", "gb"]
    assert_same(polyak.fit("y ~ g", frame.assign(g=pd.Categorical(frame.g, order))), expected)
    assert_same(polyak.fit("y ~ g", pl.from_pandas(frame).cast({"g": pl.Enum(order)})), expected)


def test_a_polars_categorical_sorts_as_text_whatever_came_first(frame):
    frame = frame.sort_values("g", ascending=False)
    categorical = pl.from_pandas(frame).cast({"g": pl.Categorical})
    assert_same(polyak.fit("y ~ g", categorical), polyak.fit("y ~ g", frame))


def test_a_categorical_outcome_has_its_last_level_as_the_event(frame):
    frame["answer"] = pd.Categorical(np.where(frame.hit, "agree", "refuse"), ["refuse", "agree"])
    fit = polyak.fit("answer ~ x", frame, "logistic")
    assert fit.event == "agree"
    assert_same(fit, polyak.fit("hit ~ x", frame, "logistic"))


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (lambda k: pd.Categorical(k, [4, 1, 2, 3]), ["v1", "v2", "v3"]),
        (lambda k: pd.cut(k, [1, 2, 10]), ["v(2, 10]"]),
        (lambda k: pd.PeriodIndex([f"2020Q{q}" for q in k.clip(3)], freq="Q"), ["v2020Q4"]),
        (lambda k: k.map({1: 1, 2: "b", 3: "c", 4: None}).astype(object), ["vb", "vc"]),
        (lambda k: k.astype("Sparse[int]"), ["v"]),
        (lambda k: k.map(decimal.Decimal), ["v"]),
        (lambda k: k.astype("float16"), ["v"]),
        (lambda k: k.astype("uint8"), ["v"]),
        (lambda k: k.astype(">f8"), ["v"]),
        (lambda k: (k > 2).astype("category"), ["vTRUE"]),
        (lambda k: pd.to_datetime(k.clip(3), unit="D", utc=True), ["v1970-01-05T00:00:00"]),
    ],
)
def test_unusual_pandas_types_are_numbers_or_labels(frame, make, names):
    assert list(polyak.fit("y ~ v", frame.assign(v=make(frame.k))).params.index[1:]) == names


def test_declared_levels_are_spelt_as_the_datas_are(frame):
    levels = {"flag": [True, False], "k": np.array([4.0, 1, 2, 3])}
    names = polyak.fit("y ~ flag + factor(k)", frame, levels=levels).params.index
    assert list(names[1:3]) == ["flagFALSE", "factor(k)1"]


def test_record_arrays_and_wide_integers_are_read(frame):
    expected = polyak.fit("y ~ k + g", frame)
    assert_same(polyak.fit("y ~ k + g", frame.to_records()), expected)
    assert_same(polyak.fit("y ~ k + g", pl.from_pandas(frame).cast({"k": pl.Int128})), expected)


def test_unused_columns_are_never_converted(frame):
    cluttered = frame.assign(z=1j, lists=[[1, "a"]] * len(frame))
    assert_same(polyak.fit("y ~ x", cluttered), polyak.fit("y ~ x", frame))
    with pytest.raises(ValueError, match=r"no column .list.*lists"):
        polyak.fit("y ~ list", cluttered)
    with pytest.raises(TypeError, match="column 'z' has the type complex"):
        polyak.fit("y ~ z", cluttered)


def test_a_dot_reads_every_column(frame):
    assert_same(polyak.fit("y ~ .", frame[["x", "y", "g"]]), polyak.fit("y ~ x + g", frame))


def test_a_frame_is_converted_a_batch_at_a_time():
    # Columns of a row-major array are strided, so converting them must copy.
    values = np.random.default_rng(0).standard_normal((2_000_000, 3))
    frame = pd.DataFrame(values, columns=["y", "a", "b"], copy=False)
    before = pa.default_memory_pool()
    pa.set_memory_pool(METERED)
    tracemalloc.start()
    try:
        polyak.fit("y ~ a + b", frame, stream=True, interval="normal", replicas=2)
        peak = tracemalloc.get_traced_memory()[1] + METERED.max_memory()
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(before)
    assert 0 < peak < values.nbytes / 5


def test_an_iterator_runs_on_the_callers_thread(frame):
    database = sqlite3.connect(":memory:")
    frame.to_sql("t", database)
    chunks = pd.read_sql("select * from t", database, chunksize=500)
    assert_same(polyak.fit("y ~ x + g", chunks), polyak.fit("y ~ x + g", frame))
    database.close()


def test_frames_are_joined_by_the_names_of_their_columns(frame):
    pieces = [frame[:1000], frame[1000:].iloc[:, ::-1]]
    assert_same(polyak.fit("y ~ x + w", pieces), polyak.fit("y ~ x + w", frame))
    with pytest.raises(ValueError, match="a later one"):
        polyak.fit("y ~ x + w", [frame, frame.drop(columns="w")])


def test_a_name_that_heads_two_columns_is_refused(frame):
    with pytest.raises(ValueError, match="heads both"):
        polyak.fit("y ~ x", frame.rename(columns={"w": "x"}))


@pytest.mark.parametrize("kind", ["pandas", "polars", "polars lazy", "arrow table"])
def test_an_empty_frame_is_refused(frame, kind):
    with pytest.raises(ValueError, match="no rows"):
        polyak.fit("y ~ x", KINDS[kind](frame[:0]))


@pytest.mark.parametrize("data", [None, 3, np.ones((4, 2)), pd.Series([1.0]), [[1, 2]], b"a,b"])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(TypeError, match="data must be"):
        polyak.fit("y ~ x", data)
