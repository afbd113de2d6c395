"""A stream's result does not depend on its batches or its pauses."""

import itertools
import pickle

import pandas as pd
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
    assert whole.gap < 0.3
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


def test_an_update_that_fails_can_be_tried_again(rows, whole):
    def batches():
        yield rows[:11_000]
        raise ConnectionError

    stream = polyak.Stream(FORMULA, "logistic")
    with pytest.raises(ConnectionError):
        stream.update(batches())
    assert stream.rows_used == 0
    assert_same(stream.update(rows).result(), whole)


def test_a_file_counts_once(rows, tmp_path):
    rows[:500].to_csv(first := tmp_path / "1.csv", index=False)
    rows[500:900].to_csv(second := tmp_path / "2.csv", index=False)
    polyak.fit("y ~ x", first).save(tmp_path / "state")
    stream = polyak.Stream.load(tmp_path / "state").update(second)
    with pytest.warns(polyak.FitWarning, match="already has the rows") as caught:
        stream.update([first, second])
    assert (len(caught), stream.rows_used) == (2, 900)


def test_a_save_does_not_undo_another_jobs(rows, tmp_path):
    polyak.fit("y ~ x", rows[:500]).save(state := tmp_path / "state")
    ours, theirs = polyak.Stream.load(state), polyak.Stream.load(state)
    theirs.update(rows[500:600]).save(state)
    theirs.update(rows[600:700]).save(state)
    with pytest.raises(OSError, match="has changed"):
        ours.update(rows[700:750]).save(state)
    assert polyak.load(state).rows_used == 700


def test_a_level_that_the_pilot_missed_is_added_unless_the_levels_were_declared(rows):
    early, late = rows[rows.g != "c"][:10_000], rows[-3000:]
    fit = polyak.Stream("y ~ g").update(early).update(late).result()
    means = pd.concat([early, late]).groupby("g").y.mean()
    assert fit.params["gc"] == pytest.approx(means["c"] - means["a"])
    with pytest.raises(ValueError, match="`levels`"):
        polyak.Stream("y ~ g", levels={"g": ["a", "b"]}).update(early).update(late)


def test_a_series_gets_wider_errors_and_shows_their_degrees_of_freedom(rows):
    repeated = rows[:300].loc[rows.index[:300].repeat(10)]
    series, independent = (polyak.fit("y ~ 1", repeated, dependent=it) for it in (True, False))
    # The truth is the root of 10, and about 30 degrees of freedom leave it uncertain by 13%.
    assert 2 < series.bse.iloc[0] / independent.bse.iloc[0] < 4.4
    assert series.degrees_of_freedom.iloc[0] < 35 < independent.degrees_of_freedom.iloc[0]
    assert " df " in series.summary().as_text()


def test_sorted_rows_warn(rows):
    with pytest.warns(polyak.FitWarning) as caught:
        polyak.Stream("y ~ x").update(rows.sort_values("y")).result()
    assert "row-order" in [warning.message.code for warning in caught]


def test_an_empty_stream_has_no_result():
    with pytest.raises(ValueError, match="rows"):
        polyak.Stream("y ~ x").result()
