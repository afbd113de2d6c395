"""A stream's result does not depend on its batches or its pauses."""

import itertools
import pickle

import polars as pl
import pytest

import polyak
from support import assert_near, assert_same, assert_same_as_command, exact_fit, simulate

FORMULA = "hit ~ x + flag"


@pytest.fixture(scope="module")
def rows():
    return simulate(25_000)


@pytest.fixture(scope="module")
def whole(rows):
    return polyak.fit(FORMULA, rows, "logistic", stream=True)


def test_a_stream_is_near_the_exact_fit(rows, whole):
    assert whole.gap is None
    assert_near(whole, exact_fit(rows[["x", "flag"]], rows.hit, "logistic"), gap=0.3)


def test_batches_questions_and_pickling_change_nothing(rows, whole):
    stream, cuts = polyak.Stream(FORMULA, "logistic"), [0, 500, 500, 9999, 10_001, 17_000, 25_000]
    for index, (start, end) in enumerate(itertools.pairwise(cuts)):
        batch = rows[start:end]
        stream.update(pl.from_pandas(batch) if index % 2 else batch)
        assert stream.result().rows_used == stream.rows_used == end
        stream = pickle.loads(pickle.dumps(stream))
    assert_same(stream.result(), whole)


def test_python_and_the_command_resume_alike(rows, whole, tmp_path):
    polyak.Stream(FORMULA, "logistic").update(rows[:12_000]).save(state := tmp_path / "state")
    rows[12_000:].to_csv(rest := tmp_path / "rest.csv", index=False)
    assert_same(polyak.Stream.load(state, threads=1).update(rest).result(), whole)
    assert_same_as_command(whole, "fit", rest, "--resume", state)


def test_the_rows_before_a_failure_stay(rows, whole):
    def batches():
        yield rows[:11_000]
        raise ConnectionError

    stream = polyak.Stream(FORMULA, "logistic")
    with pytest.raises(ConnectionError):
        stream.update(batches())
    assert stream.rows_used == 11_000
    assert_same(stream.update(rows[11_000:]).result(), whole)


def test_a_level_that_the_pilot_missed_names_the_way_out(rows):
    stream = polyak.Stream("y ~ g").update(rows[rows.g != "c"])
    with pytest.raises(ValueError, match="`levels`"):
        stream.update(rows)


def test_sorted_rows_warn(rows):
    with pytest.warns(polyak.FitWarning) as caught:
        polyak.Stream("y ~ x").update(rows.sort_values("y")).result()
    assert "row-order" in [warning.message.code for warning in caught]


def test_an_empty_stream_has_no_result():
    with pytest.raises(ValueError, match="rows"):
        polyak.Stream("y ~ x").result()
