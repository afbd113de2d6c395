"""Diagnoses of the risk (x² - 1)²/4 + y², which has a saddle at 0 and minima at (±1, 0)."""

import math
import pickle

import numpy as np
import pytest

import polyak


def gradient(thetas, noise):
    x, y = thetas.T
    return np.column_stack([x**3 - x, 2 * y]) + noise


def draw(rng):
    return rng.normal(scale=0.3, size=2)


def draw_across(rng):
    return draw(rng) * [0, 1]


@pytest.mark.parametrize(
    ("point", "verdict", "curvature"), [([0, 0], "H", -1), ([1, 0], "M", 2), ([2, 1], "G", 2)]
)
def test_each_kind_of_point_is_told(point, verdict, curvature):
    diagnosis = polyak.diagnose(gradient, draw, point, step=0.01)
    assert (diagnosis.verdict, diagnosis.doubt) == (verdict, None)
    assert diagnosis.lowest_curvature.estimate == pytest.approx(curvature, abs=1e-3)
    assert (diagnosis.exit is not None) == (verdict == "H")
    assert str(diagnosis).endswith(diagnosis.next_step)


def test_the_exit_time_follows_the_closed_form():
    way_out = polyak.diagnose(gradient, draw, [0, 0], step=0.01, radius=0.4).exit
    spread = 0.3 * math.sqrt(0.01 / 2.01)
    assert way_out.median == pytest.approx(math.log(0.4 / (0.6745 * spread), 1.01), rel=0.03)
    assert way_out.probability_by(round(way_out.quantile(0.9))) == pytest.approx(0.9, abs=0.01)
    np.testing.assert_allclose(abs(way_out.direction), [1, 0], atol=1e-3)


def test_the_seed_fixes_the_samples():
    first, again, other = (
        polyak.diagnose(gradient, draw, [1, 0], step=0.01, seed=seed) for seed in (1, 1, 2)
    )
    assert first.gradient_squared == again.gradient_squared != other.gradient_squared


def test_a_stuck_run_is_seen_and_freed():
    way_out = polyak.diagnose(gradient, draw_across, [0, 0], step=0.01).exit
    assert way_out.is_stuck
    assert way_out.median == math.inf
    escape = polyak.escape(gradient, draw_across, [0, 0], step=0.01)
    assert escape.is_certified
    assert escape.diagnosis.lowest_curvature.estimate > 0
    assert not polyak.escape(gradient, draw_across, [0, 0], step=0.01, max_steps=5).is_certified


@pytest.mark.parametrize("sampler", [draw, draw_across])
def test_a_diagnosis_with_an_exit_pickles(sampler):
    diagnosis = polyak.diagnose(gradient, sampler, [0, 0], step=0.05, runs=9)
    copy = pickle.loads(pickle.dumps(diagnosis))
    assert (str(copy), copy.highest_curvature) == (str(diagnosis), diagnosis.highest_curvature)
    for name in ("radius", "is_stuck", "noise_to_inject", "fall", "is_worth_taking", "median"):
        assert getattr(copy.exit, name) == getattr(diagnosis.exit, name)
    assert copy.exit.quantile(0.9) == diagnosis.exit.quantile(0.9)
    np.testing.assert_array_equal(copy.exit.direction, diagnosis.exit.direction)
    assert copy.exit.fall.estimate == pytest.approx(0.25, rel=0.05)


def test_exact_products_are_used_and_come_a_batch_at_a_time():
    sizes = []

    def product(theta, noise, direction):
        sizes.append(noise.size // 2)
        return [(3 * theta[0] ** 2 - 1) * direction[0], 2 * direction[1]]

    def of_batch(thetas, noise):
        return gradient(thetas, noise.reshape(-1, 2).mean(axis=0))

    settings = {"step": 0.01, "hessian_product": product, "pool": np.concatenate}
    diagnosis = polyak.diagnose(of_batch, draw, [1.1, 0], **settings)
    assert diagnosis.highest_curvature.estimate == pytest.approx(2.63, abs=1e-14)
    assert max(sizes) == 256
    assert min(sizes) > 1
    with pytest.raises(ValueError, match="hessian_product returned an array of shape"):
        polyak.escape(gradient, draw, [0, 0], step=0.01, hessian_product=lambda *_: [0])


def test_the_optimiser_counts():
    def found(**optimizer):
        return polyak.diagnose(gradient, draw, [0, 0], step=0.002, runs=0, **optimizer)

    # While the curvature is weak, momentum acts as a larger step.
    larger = found(step_scales=[2, 2]).exit.median
    assert found(momentum=0.5).exit.median == pytest.approx(larger, rel=0.02)
    assert found().exit.median > 2 * larger
    state = {"step": 10**6, "exp_avg": [0, 0], "exp_avg_sq": [0.25, 1]}
    assert found(adam=state).lowest_curvature.estimate == pytest.approx(-2)
    assert found(adam=True).lowest_curvature.estimate == pytest.approx(-1 / 0.3, rel=0.25)
    with pytest.raises(ValueError, match="adam has only step"):
        found(adam={"step": 3})
    with pytest.raises(ValueError, match="step_scales has size 3"):
        found(step_scales=[1, 1, 1])


def test_a_budget_and_progress(capsys):
    lines = []
    found = polyak.diagnose(
        gradient, draw, [0, 0], step=0.01, max_gradients=1000, progress=lines.append
    )
    assert found.gradients <= 1000
    assert found.undecided
    assert lines[-1].endswith("timing trial runs")
    assert not capsys.readouterr().err
    polyak.diagnose(gradient, draw, [1, 0], step=0.01, progress=True)
    assert "measuring the gradient" in capsys.readouterr().err
    with pytest.raises(ValueError, match="max_seconds is -1"):
        polyak.diagnose(gradient, draw, [0, 0], step=0.01, max_seconds=-1)


def test_exceptions_come_back_unchanged():
    with pytest.raises(ZeroDivisionError):
        polyak.diagnose(gradient, lambda rng: 1 / 0, [0, 0], step=0.01)
    with pytest.raises(IndexError):
        polyak.escape(lambda thetas, _: thetas[99], draw, [0, 0], step=0.01)


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="step is -1"):
        polyak.diagnose(gradient, draw, [0, 0], step=-1)
    with pytest.raises(ValueError, match=r"point has the shape \(2, 2\)"):
        polyak.diagnose(gradient, draw, np.eye(2), step=0.01)
    with pytest.raises(TypeError, match="did you mean 'radius'"):
        polyak.diagnose(gradient, draw, [0, 0], step=0.01, radios=1)
