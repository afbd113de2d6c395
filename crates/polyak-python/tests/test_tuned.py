"""`bootstrap` and `Sgd` with no schedule: the run tunes itself."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import gradients as g
import polyak
from gradients import COUNTS, HITS, X, Y

RAW = X * [1, 5000, 0.001] + [0, 40_000, 0.01]
# Four times the Monte Carlo error of a standard error from 1000 replicas.
NOISE = 0.09


def linear(thetas, sample):
    x, y = sample
    return np.outer(thetas @ x - y, x)


def poisson(thetas, sample):
    x, y = sample
    return np.outer(np.exp(thetas @ x) - y, x)


def instrumented(thetas, sample):
    x, y, instruments = sample
    return np.outer(thetas @ x - y, instruments)


def softmax(thetas, sample):
    x, y = sample
    odds = np.exp(thetas.reshape(len(thetas), 3, -1) @ x)
    residual = odds / odds.sum(1, keepdims=True) - (y == np.arange(3))
    return (residual[:, :, None] * x).reshape(len(thetas), -1)


@pytest.mark.parametrize(
    ("gradient", "of_rows", "data"),
    [
        (poisson, g.poisson, (RAW, COUNTS)),
        (instrumented, g.instrumented, (RAW + np.outer(g.NOISE, [0, 3000, 0]), Y, X)),
    ],
)
def test_raw_columns_give_the_exact_fit_and_its_sandwich(gradient, of_rows, data):
    result = polyak.bootstrap(gradient, zip(*data, strict=True), np.zeros(3))
    parts = g.influences(of_rows, data, result.params)
    errors = np.linalg.norm(parts, axis=0)
    assert abs(parts.sum(0) / errors).max() < 0.1
    np.testing.assert_allclose(result.bse, errors, rtol=NOISE)
    assert isinstance(result, polyak.Bootstrap)


def test_a_flat_direction_is_withheld_and_a_contrast_is_not():
    data = (X[:600], np.minimum(COUNTS, 2)[:600])
    with pytest.warns(polyak.FitWarning, match="flat in 3 directions"):
        result = polyak.bootstrap(softmax, zip(*data, strict=True), np.zeros(9))
    assert np.isnan(result.bse).all()
    exact = polyak.estimate(
        lambda t, rows: g.softmax(np.r_[0, 0, 0, t], rows)[:, 3:], data, [0] * 6
    )
    contrast = result.map(lambda theta: theta[4] - theta[1])
    assert contrast.params[0] == pytest.approx(exact.params[1], abs=1e-4)
    assert contrast.bse[0] == pytest.approx(exact.bse[1], rel=NOISE)


def test_saving_pickling_and_a_reused_buffer_change_no_bit(tmp_path):
    samples = list(zip(RAW[:1500], Y[:1500], strict=True))
    whole = polyak.bootstrap(linear, samples, np.zeros(3), replicas=20)

    def refilled(samples, buffer=np.empty(3)):  # noqa: B008
        for buffer[:], y in samples:
            yield buffer, y

    run = polyak.Sgd(linear, np.zeros(3), replicas=20)
    for part in (samples[:400], samples[400:1200], samples[1200:]):
        run.update(refilled(part)).result()
        run.save(tmp_path / "run")
        run = polyak.Sgd.load(tmp_path / "run", linear)
    assert run.steps == 1500
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(run.result())).replicas, whole.replicas)


def test_a_held_sample_that_is_not_plain_data_is_not_saved(tmp_path):
    run = polyak.Sgd(lambda thetas, y: thetas - float(y), 0).update([Fraction(1, 3)])
    with pytest.raises(ValueError, match="has a Fraction"):
        run.save(tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_the_anytime_interval_is_robbins_multiple_of_the_normal_one():
    result = polyak.bootstrap(linear, zip(X, Y, strict=True), np.zeros(3))
    anytime = result.conf_int(interval="anytime", tightest_at=len(Y))
    np.testing.assert_allclose(
        np.diff(anytime) / np.diff(result.conf_int()), 3.035 / 1.96, rtol=0.01
    )


@pytest.mark.parametrize(
    "keyword", [{"burn_in": 10}, {"optimizer": "adam"}, {"plug_in": True}, {"epochs": 2}]
)
def test_a_setting_of_hand_tuned_runs_asks_for_a_schedule(keyword):
    with pytest.raises(ValueError, match=f"{next(iter(keyword))} .*schedule"):
        polyak.bootstrap(linear, zip(X, HITS, strict=True), np.zeros(3), **keyword)
