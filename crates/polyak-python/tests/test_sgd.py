"""The engine on a user's gradient, and the covariance that it should have."""

import pickle

import numpy as np
import pytest

import polyak

SCHEDULE = (0.5, 4, 0.7)
HESSIAN = np.array([[2.0, 0.5], [0.5, 1.0]])


def gradient(thetas, noise):
    return thetas @ HESSIAN + noise


def step(k):
    return SCHEDULE[0] / (SCHEDULE[1] + k) ** SCHEDULE[2]


@pytest.fixture(scope="module")
def noise():
    return np.random.default_rng(0).standard_normal((4000, 2))


@pytest.fixture(scope="module")
def result(noise):
    return polyak.bootstrap(gradient, noise, [0, 0], schedule=SCHEDULE)


@pytest.mark.filterwarnings("ignore::polyak.FitWarning")
def test_the_main_path_is_the_recursion_with_one_call_a_step(noise):
    shapes, path = [], [np.array([1.0, -1.0])]
    for k, sample in enumerate(noise[:50], 1):
        path.append(path[-1] - step(k) * gradient(path[-1], sample))

    def watched(thetas, sample):
        shapes.append(thetas.shape)
        return np.asfortranarray(gradient(thetas, sample))

    sgd = polyak.Sgd(watched, path[0], schedule=SCHEDULE, replicas=7, burn_in=10).update(noise[:50])
    assert shapes == [(8, 2)] * 50
    np.testing.assert_allclose(sgd.iterate, path[-1])
    np.testing.assert_allclose(sgd.result().params, np.mean(path[10:], axis=0))


def test_sigma_n_is_the_sum_over_each_steps_share():
    n, noise_covariance = 40, np.array([[1.0, 0.3], [0.3, 2.0]])
    expected = np.zeros((2, 2))
    for i in range(1, n):
        share, carried = np.zeros((2, 2)), step(i) * np.eye(2)
        for k in range(i + 1, n + 1):
            share += carried
            carried = carried - step(k) * HESSIAN @ carried
        expected += share @ noise_covariance @ share.T / n
    found = polyak.sigma_n(HESSIAN, noise_covariance, n, schedule=SCHEDULE)
    np.testing.assert_allclose(found, expected)


def test_sigma_infinity_is_the_sandwich():
    inverse = np.linalg.inv(HESSIAN)
    np.testing.assert_allclose(polyak.sigma_infinity(HESSIAN, [[1, 0], [0, 1]]), inverse @ inverse)
    np.testing.assert_allclose(polyak.sigma_infinity(2, 3), [[0.75]])
    with pytest.raises(ValueError, match="positive definite"):
        polyak.sigma_infinity(-HESSIAN, np.eye(2))


def test_the_replicas_have_the_spread_of_sigma_n(result):
    # The replicas and the sample together leave an error of 2.5%.
    expected = np.sqrt(np.diag(polyak.sigma_n(HESSIAN, np.eye(2), 4001, schedule=SCHEDULE)) / 4001)
    np.testing.assert_allclose(result.bse, expected, rtol=0.11)


def test_clusters_of_four_equal_samples_double_the_error(noise, result):
    samples, clusters = np.repeat(noise[:1000], 4, axis=0), np.arange(4000) // 4
    clustered = polyak.bootstrap(gradient, samples, [0, 0], schedule=SCHEDULE, clusters=clusters)
    np.testing.assert_allclose(clustered.bse / result.bse, 2, rtol=0.18)


def test_confidence_sets_come_from_the_replicas(result):
    np.testing.assert_allclose(result.cov_params(), np.cov(result.replicas.T))
    half = 1.9623415 * result.bse  # scipy.stats.t.ppf(0.975, 999)
    np.testing.assert_allclose(
        result.conf_int().T, [result.params - half, result.params + half], 1e-6
    )
    lower, upper = result.conf_int(0.2, interval="percentile").T
    inside = (lower <= result.replicas) & (result.replicas <= upper)
    np.testing.assert_allclose(inside.mean(axis=0), 0.8, atol=0.005)
    assert (result.conf_int(simultaneous=True)[:, 0] < result.conf_int()[:, 0]).all()
    for region in (result.ball(0.9), result.ellipsoid(0.9)):
        assert np.mean([row in region for row in result.replicas]) == pytest.approx(0.9, abs=0.01)
    np.testing.assert_allclose(result.map(np.sum).replicas[:, 0], result.replicas.sum(axis=1))


def test_saving_and_pickling_keep_the_bits(noise, result, tmp_path):
    polyak.Sgd(gradient, [0, 0], schedule=SCHEDULE).update(noise[:99]).save(tmp_path / "run")
    resumed = polyak.Sgd.load(tmp_path / "run", gradient, schedule=SCHEDULE).update(noise[99:])
    copy = pickle.loads(pickle.dumps(resumed.result()))
    np.testing.assert_array_equal(copy.replicas, result.replicas)


def test_the_gradients_exception_comes_back_unchanged_and_the_run_goes_on(noise):
    failure = LookupError("mine")

    def fussy(thetas, sample):
        if sample is None:
            raise failure
        return gradient(thetas, sample)

    sgd = polyak.Sgd(fussy, [0, 0], schedule=SCHEDULE)
    with pytest.raises(LookupError) as caught:
        sgd.update([noise[0], None])
    assert caught.value is failure
    assert caught.traceback[-1].name == "fussy"
    assert sgd.update(noise[1:3]).steps == 3


@pytest.mark.parametrize(
    ("wrong", "error", "message"),
    [
        (lambda thetas, _: thetas[0], ValueError, r"shape \(2,\).*shape \(1001, 2\)"),
        (lambda thetas, _: None, ValueError, "returned None"),
        (lambda thetas, _: thetas * np.nan, ArithmeticError, "diverged by step 1"),
    ],
)
def test_a_bad_gradient_is_named(wrong, error, message):
    with pytest.raises(error, match=message):
        polyak.bootstrap(wrong, [0], [0, 0], schedule=SCHEDULE)
