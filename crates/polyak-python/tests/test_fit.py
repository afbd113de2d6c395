"""The options of `fit`, its errors and its warnings."""

import copy
import multiprocessing
import pickle

import numpy as np
import pandas as pd
import pytest

import polyak
from support import assert_near, assert_same, assert_same_as_command, exact_fit, simulate


@pytest.mark.parametrize(
    ("family", "outcome"), [("linear", "y"), ("logistic", "hit"), ("poisson", "count")]
)
def test_a_fit_matches_newtons_method_and_the_sandwich(frame, family, outcome):
    fit = polyak.fit(f"{outcome} ~ x + flag", frame, family=family)
    assert_near(fit, exact_fit(frame[["x", "flag"]], frame[outcome], family))


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"family": "quantile", "tau": 0.8}, "--family quantile --tau 0.8"),
        ({"family": "huber", "threshold": 0.7}, "--family huber --threshold 0.7"),
        ({"weights": "w", "replicas": 300, "level": 0.9}, "--weights w --replicas 300 --level 0.9"),
        ({"interval": "sandwich", "threads": 1}, "--interval sandwich"),
        ({"plain": (0.5, 10, 0.7)}, "--plain 0.5,10,0.7"),
        ({"levels": {"g": ["b", "c", "a"]}, "stream": True}, "--levels g=b,c,a --stream"),
        ({"memory": "1.5M", "na": "c"}, "--memory 1.5M --na c"),
        ({"tau": None, "cluster": None, "seed": np.int64(5)}, "--seed 5"),
    ],
)
def test_each_option_is_the_commands(frame, tmp_path, options, flags):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    fit = polyak.fit("y ~ x + g", frame, **options)
    assert_same_as_command(fit, "fit", path, "--formula", "y ~ x + g", *flags.split())
    assert not fit.terms().equals(polyak.fit("y ~ x + g", frame).terms())


def test_the_reading_options_reach_the_file(frame, tmp_path):
    frame["g"] = frame.g.replace("c", "ж")
    text = "y|x|g\n" + frame.to_csv(sep="|", decimal=",", index=False)
    (path := tmp_path / "rows.txt").write_bytes(text.encode("koi8-r"))
    fit = polyak.fit("y ~ x + g", path, delimiter="|", decimal=",", encoding="koi8-r", skip=1)
    assert_same(fit, polyak.fit("y ~ x + g", frame))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"family": "cauchy"}, ValueError, "family is .cauchy.*poisson"),
        ({"replicas": -1}, ValueError, "replicas is -1, but must be"),
        ({"replicas": 2.5}, TypeError, "replicas is 2.5, but must be a whole number"),
        ({"replica": 5}, TypeError, "did you mean 'replicas'"),
        ({"level": 95}, ValueError, "level is 95"),
        ({"tau": 0.3}, ValueError, "tau"),
        ({"plain": (1, 2)}, TypeError, "three numbers"),
        ({"memory": "lots"}, ValueError, "memory is 'lots'"),
        ({"levels": {"g": "abc"}}, TypeError, "list of levels"),
        ({"delimiter": ";"}, ValueError, "applies to files"),
        ({"plain": (1e6, 0, 0)}, ArithmeticError, "diverged"),
    ],
)
def test_a_bad_option_is_named(frame, options, error, message):
    with pytest.raises(error, match=message):
        polyak.fit("y ~ x + g", frame, **options)


def test_a_column_passed_by_value_is_refused_briefly(frame):
    with pytest.raises(TypeError, match=r"weights is .*name of a column") as refusal:
        polyak.fit("y ~ x", frame, weights=frame.w.tolist())
    assert len(str(refusal.value)) < 200


def test_a_bad_cell_is_named_with_pythons_keyword(frame):
    frame["x"] = frame.x.astype(object)
    frame.loc[41, "x"] = "n/k"
    with pytest.raises(ValueError, match=r"row 42.*n/k.*na=\["):
        polyak.fit("y ~ x", frame)
    assert polyak.fit("y ~ x", frame, na=["n/k"]).rows_dropped == 1


def test_an_absent_file_is_pythons_own_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        polyak.fit("y ~ x", tmp_path / "absent.csv")


def test_an_iterators_exception_comes_back_unchanged(frame):
    failure = LookupError("mine")

    def frames():
        yield frame
        raise failure

    with pytest.raises(LookupError) as caught:
        polyak.fit("y ~ x", frames())
    assert caught.value is failure


def test_a_collinear_term_warns_at_the_callers_line_and_is_nan_everywhere(frame):
    with pytest.warns(polyak.FitWarning, match="twin") as caught:
        fit = polyak.fit("y ~ x + twin + w", frame.assign(twin=2 * frame.x))
    assert caught[0].filename == __file__
    warning = pickle.loads(pickle.dumps(caught[0].message))
    assert (warning.code, warning.terms) == ("collinear", ["twin"])
    assert fit.terms().loc["twin"].isna().all()
    assert list(fit.replicas.isna().any()) == [False, False, True, False]
    assert fit.cov_params().isna().sum().sum() == 7
    assert str(warning) in str(fit.summary())


def test_separation_warns(frame):
    frame.loc[frame.g == "c", "hit"] = True
    with pytest.warns(polyak.FitWarning):
        fit = polyak.fit("hit ~ x + g", frame, "logistic")
    assert [(it.code, it.terms) for it in fit.warnings] == [("separation", ["gc"])]
    assert pd.isna(fit.bse["gc"])


def test_merged_shards_are_near_the_whole_fit(frame):
    merged = polyak.merge(polyak.fit("y ~ x", frame[start::3]) for start in range(3))
    assert merged.gap is None
    assert_near(merged, exact_fit(frame.x, frame.y))


def fit_stream_and_predict(frame, stream):
    fit = polyak.fit("y ~ x", frame)
    return fit.predict(frame), stream.update(frame).result().bse


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_fit_after_its_parent_has():
    arguments = simulate(30_000), polyak.Stream("y ~ x")
    expected = fit_stream_and_predict(*copy.deepcopy(arguments))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(fit_stream_and_predict, arguments).get(timeout=60)
    assert all(map(pd.Series.equals, found, expected))
