"""Warnings, epochs, step rules, dependent samples and the other intervals."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import polyak

STEPS = {"schedule": (0.5, 50, 0.6), "replicas": 60}
KINDS = ["normal", "anytime", "random-scaling", "batch-means"]


def gradient(thetas, sample):
    return thetas - sample


def series(count, rho=0.0):
    values = np.random.default_rng(0).standard_normal((count, 2))
    for k in range(1, count):
        values[k] = rho * values[k - 1] + np.sqrt(1 - rho**2) * values[k]
    return values


class Nesterov:
    name = "nesterov"

    def initial_state(self, dim):
        return np.zeros(dim)

    def direct(self, step, gradients, states):
        states[:] = 0.5 * states + gradients
        return gradients + 0.5 * states


RULES = [
    {},
    {"optimizer": "momentum", "momentum": 0.5},
    {"optimizer": "adagrad"},
    {"optimizer": "adam"},
    {"preconditioner": [[1, 0.5], [0, 2]]},
    {"optimizer": Nesterov()},
]


def test_a_warning_is_raised_at_the_caller_and_kept_by_the_result():
    with pytest.warns(polyak.FitWarning, match="burn-in") as raised:
        result = polyak.bootstrap(gradient, series(3000), [0, 5], **STEPS)
    assert [it.filename for it in raised] == [__file__]
    for copy in (result, result.map(np.sum), pickle.loads(pickle.dumps(result))):
        assert [warning.code for warning in copy.warnings] == ["drifting"]
    assert np.isnan(result.gap)


def test_a_series_is_named_and_dependent_mends_it():
    samples = series(20_000, 0.8)
    with pytest.warns(polyak.FitWarning, match="`dependent`"):
        naive = polyak.bootstrap(gradient, samples, [0, 0], burn_in=2000, **STEPS)
    result = polyak.bootstrap(gradient, samples, [0, 0], burn_in=2000, dependent=True, **STEPS)
    # The long-run deviation is 3. About 24 degrees of freedom leave an error of 14%.
    assert 20 < result.degrees_of_freedom < 30
    assert (abs(np.log(result.bse * 18_000**0.5 / 3)) < 0.55).all()
    assert (naive.bse * 18_000**0.5 < 1.5).all()


def test_epochs_keep_the_uncertainty_of_rows_and_of_clusters():
    rows, settings = series(500), {**STEPS, "replicas": 400, "burn_in": 1000}
    result = polyak.bootstrap(gradient, iter(rows), [0, 0], epochs=10, **settings)
    np.testing.assert_allclose(result.bse, rows.std(axis=0) / 500**0.5, rtol=0.17)
    twice, clusters = np.repeat(rows, 2, axis=0), np.arange(1000) // 2
    paired = polyak.bootstrap(gradient, twice, [0, 0], epochs=5, clusters=clusters, **settings)
    np.testing.assert_allclose(paired.bse, result.bse, rtol=0.1)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (RULES[0], [3, 6]),
        (RULES[1], [3.5, 7]),
        (RULES[2], [1 + 2 / 5**0.5] * 2),
        ({"optimizer": "adam", "betas": (0, 0.5)}, [1 + 2 / 3**0.5] * 2),
        (RULES[4], [6, 12]),
        (RULES[5], [4.75, 9.5]),
    ],
)
def test_two_steps_of_each_rule_are_those_worked_out_by_hand(rule, expected):
    def fixed(thetas, sample):
        return np.tile(sample, (len(thetas), 1))

    sgd = polyak.Sgd(fixed, [0, 0], schedule=(1, 0, 0), replicas=2, **rule)
    sgd.update([[-1, -2], [-2, -4]])
    np.testing.assert_allclose(sgd.iterate, expected, rtol=1e-6)


@pytest.mark.filterwarnings("ignore::polyak.FitWarning")
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("extra", ["dependent", "plug_in"])
def test_saving_and_pickling_keep_the_bits_of_every_rule_and_method(rule, extra, tmp_path):
    samples, settings = series(400, 0.5), {**STEPS, **rule, extra: True, "burn_in": 30}
    whole = polyak.bootstrap(gradient, samples, [1, 1], **settings)
    polyak.Sgd(gradient, [1, 1], **settings).update(samples[:111]).save(tmp_path / "run")
    own = rule["optimizer"] if rule is RULES[-1] else None
    sgd = polyak.Sgd.load(tmp_path / "run", gradient, schedule=STEPS["schedule"], optimizer=own)
    copy = pickle.loads(pickle.dumps(sgd.update(samples[111:]).result()))
    for kind in KINDS + ["plug-in"] * (extra == "plug_in"):
        np.testing.assert_array_equal(copy.conf_int(interval=kind), whole.conf_int(interval=kind))
    assert list(map(str, copy.warnings)) == list(map(str, whole.warnings))


def test_a_pickle_of_the_first_release_opens():
    result = pickle.loads(Path(__file__).with_name("released-bootstrap.pickle").read_bytes())
    assert (result.params.tolist(), result.replicas.shape, result.warnings) == ([1.0], (2, 1), [])


def test_outside_iterates_give_the_runs_own_intervals():
    sgd = polyak.Sgd(gradient, [0, 0], batch_length=50, **STEPS)
    outside = {
        "random-scaling": polyak.RandomScaling(2),
        "batch-means": polyak.BatchMeans(2, length=50),
    }
    for sample in [None, *series(1000)]:
        sgd.update([] if sample is None else [sample])
        for method in outside.values():
            method.push(sgd.iterate)
    for kind, method in outside.items():
        np.testing.assert_array_equal(
            method.conf_int(0.1), sgd.result().conf_int(0.1, interval=kind)
        )
        np.testing.assert_allclose(method.params, sgd.result().params)


def test_the_anytime_interval_is_tightest_where_it_was_asked_to_be():
    result = polyak.bootstrap(gradient, series(1000), [0, 0], **STEPS)
    widths = [
        np.diff(result.conf_int(interval="anytime", tightest_at=count)[0])[0]
        for count in (500, 1000, 2000)
    ]
    assert widths[0] > widths[1] < widths[2]


def test_a_rules_exception_comes_back_and_leaves_its_state():
    class Fussy(Nesterov):
        fails = False

        def direct(self, step, gradients, states):
            directions = super().direct(step, gradients, states)
            if self.fails:
                raise LookupError("mine")
            return directions

    rule, samples = Fussy(), series(3)
    sgd = polyak.Sgd(gradient, [0, 0], optimizer=rule, **STEPS).update(samples[:2])
    rule.fails = True
    with pytest.raises(LookupError, match="mine"):
        sgd.update(samples[2:])
    rule.fails = False
    unbroken = polyak.Sgd(gradient, [0, 0], optimizer=rule, **STEPS).update(samples)
    np.testing.assert_array_equal(sgd.update(samples[2:]).iterate, unbroken.iterate)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"optimizer": "Adam"}, ValueError, "must be one of sgd, momentum"),
        ({"optimizer": 3}, TypeError, "optimizer is 3"),
        ({"momentum": 0.9}, ValueError, 'momentum goes with optimizer="momentum"'),
        ({"optimizer": "momentum", "momentum": 1}, ValueError, "momentum is 1"),
        ({"optimizer": "adam", "betas": 0.9}, TypeError, "betas is 0.9"),
        ({"preconditioner": np.eye(3)}, ValueError, "preconditioner has length 3"),
        ({"dependent": "no"}, TypeError, "dependent is 'no'"),
        ({"dependent": True, "epochs": 2}, ValueError, "`dependent` is on"),
        ({"epochs": 0}, ValueError, "epochs is 0"),
        ({"epochs": 2, "clusters": [1]}, ValueError, "3 rows, but clusters has 1"),
        ({"batch_length": 0}, ValueError, "length is 0"),
    ],
)
def test_a_bad_setting_is_named(settings, error, message):
    with pytest.raises(error, match=message):
        polyak.bootstrap(gradient, series(3), [0, 0], **STEPS, **settings)
