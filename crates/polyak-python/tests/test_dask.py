"""Fits on a cluster of worker processes."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask import delayed
from distributed import Client, LocalCluster

import polyak
from polyak._stash import Place, Stash
from support import RANDHIE, VISITS, assert_near, assert_same, exact_fit, simulate


@pytest.fixture(scope="module", autouse=True)
def client():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def rows():
    return simulate(40_000)


def cut(frame, partitions=8):
    return dd.from_pandas(frame.reset_index(drop=True), npartitions=partitions)


def columns(frame):
    return np.column_stack([frame.x, frame.g == "b", frame.g == "c"])


def test_clusters_may_span_partitions():
    # In order of year, each person's rows lie in several partitions.
    visits = pd.read_csv(RANDHIE).sort_values("year")
    fit = polyak.dask.fit(VISITS, cut(visits), "poisson", cluster="zper")
    x = visits[fit.params.index[1:]]
    assert_near(fit, exact_fit(x, visits.mdvis, "poisson", visits.zper))
    with pytest.raises(AssertionError):
        assert_near(fit, exact_fit(x, visits.mdvis, "poisson"))


@pytest.mark.parametrize("key", ["g", "hit", "x"])
def test_partitions_may_be_sorted_by_a_factor_the_outcome_or_a_column(rows, key):
    fit = polyak.dask.fit("hit ~ x + g", cut(rows.sort_values(key)), "logistic")
    assert list(fit.params.index) == ["(Intercept)", "x", "gb", "gc"]
    assert_near(fit, exact_fit(columns(rows), rows.hit, "logistic"))


def test_partitions_may_be_many_empty_or_all_missing(rows):
    holed = rows.assign(x=rows.x.where(rows.index >= 3000), line=rows.index)
    table = cut(holed, 20)
    fit = polyak.dask.fit("y ~ x + g", table[table.line < 30_000])
    used = rows[3000:30_000]
    assert (fit.rows_used, fit.rows_dropped) == (27_000, 3000)
    assert_near(fit, exact_fit(columns(used), used.y))


def test_a_categorical_keeps_its_order_through_parquet(frame, tmp_path):
    frame = frame.assign(g=pd.Categorical(frame.g, ["c", "a", "b"])).sort_values("g")
    cut(frame, 4).to_parquet(tmp_path)
    fit = polyak.dask.fit("y ~ g", dd.read_parquet(tmp_path))
    pd.testing.assert_series_equal(fit.params, polyak.fit("y ~ g", frame).params)


def test_the_result_does_not_depend_on_the_scheduler(rows, client):
    table = cut(rows, 3)
    assert_same(
        polyak.dask.fit("y ~ x", table, client=client, replicas=50, threads=2),
        polyak.dask.fit("y ~ x", table, client="synchronous", replicas=50),
    )


def test_only_the_pilot_grows_with_the_rows(caplog):
    def traffic(size):
        caplog.clear()
        polyak.dask.fit("y ~ x + g", cut(simulate(size), 2), replicas=50)
        records = [record for record in caplog.records if record.name == "polyak.dask"]
        return {stage: sent + received for stage, sent, received in (it.args for it in records)}

    caplog.set_level(logging.INFO, "polyak.dask")
    small, large = traffic(20_000), traffic(200_000)
    assert large.pop("pilot") < 200_000 * 8 * 4 / 5
    assert all(large[stage] < 1.1 * small[stage] for stage in large)


def test_errors_and_warnings_reach_the_caller(frame):
    with pytest.raises(ValueError, match=r"no column .flog.*flag"):
        polyak.dask.fit("y ~ flog", cut(frame, 2))
    with pytest.raises(ValueError, match="partition 1, row 3"):
        polyak.dask.fit("y ~ x", cut(frame.assign(x=frame.x.where(frame.index != 1502, np.inf)), 2))
    with pytest.warns(polyak.FitWarning, match="twin") as caught:
        polyak.dask.fit("y ~ x + twin", cut(frame.assign(twin=-frame.x), 2))
    assert caught[0].filename == __file__
    with pytest.raises(TypeError, match=r"polyak\.dask\.fit"):
        polyak.fit("y ~ x", cut(frame))
    with pytest.raises(TypeError, match="must be a Dask frame"):
        polyak.dask.fit("y ~ x", frame)


class InMidFit(logging.Handler):
    """Calls a function after the first closing pass, when only the stashes hold the rows."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def emit(self, record):
        if record.args[0] == "closing":
            action, self.action = self.action, lambda: None
            action()


def test_a_partition_is_read_once_and_killing_a_worker_changes_nothing(rows, tmp_path, caplog):
    log = tmp_path / "readers"

    def load(partition, index):
        if index == 5:
            with log.open("a") as readers:
                print(os.getpid(), file=readers)
        return partition

    def fit():
        log.write_text("")
        parts = [delayed(load)(rows[i::8], i) for i in range(8)]
        return polyak.dask.fit("hit ~ x + g", dd.from_delayed(parts, rows[:0]), "logistic")

    def kill():
        # Either worker may hold the partition by now.
        for pid in workers:
            os.kill(pid, signal.SIGKILL)

    workers = list(Client.current().run(os.getpid).values())
    expected = fit()
    assert len(log.read_text().split()) == 1
    caplog.set_level(logging.INFO, "polyak.dask")
    logger, killer = logging.getLogger("polyak.dask"), InMidFit(kill)
    logger.addHandler(killer)
    try:
        found = fit()
    finally:
        logger.removeHandler(killer)
    first, *again = log.read_text().split()
    assert again
    assert first not in again
    assert_same(found, expected)
    assert found.replicas.equals(expected.replicas)


def test_a_stash_waits_on_disk_and_travels_whole(tmp_path):
    place, rows = Place("fit", tmp_path), os.urandom(1 << 22)
    tracemalloc.start()
    stashes = [Stash(place, index, rows[index:]) for index in range(8)]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < len(rows) / 10
    assert not list(tmp_path.iterdir())
    pickled = pickle.dumps(stashes[3])
    assert stashes[5].rows() == rows[5:]
    del stashes
    assert pickle.loads(pickled).rows() == rows[3:]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("hit ~ x * g", {"family": "probit", "baseline": {"g": "c"}}),
        ("y ~ x", {"where": "k > 1", "frequency": "k"}),
    ],
)
def test_the_models_settings_reach_the_workers(rows, formula, options):
    found = polyak.dask.fit(formula, cut(rows, 3), interval="sandwich", **options)
    expected = polyak.fit(formula, rows, interval="sandwich", **options)
    pd.testing.assert_frame_equal(found.terms(), expected.terms(), rtol=1e-3, atol=1e-4)
    assert found.rows_filtered == expected.rows_filtered
    assert found.statistics.deviance == pytest.approx(expected.statistics.deviance)


def test_absorbed_effects_and_margins_are_refused(frame):
    with pytest.raises(ValueError, match="margins"):
        polyak.dask.fit("y ~ x", cut(frame, 2), margins=True)
    with pytest.raises(ValueError, match="absorb"):
        polyak.dask.fit("y ~ x | g", cut(frame, 2))


FORKING = """
import multiprocessing, dask.dataframe as dd, pandas as pd, polyak.dask
frame = pd.DataFrame({"y": [float(i % 7) for i in range(500)]})
def mean():
    return polyak.dask.fit("y ~ 1", dd.from_pandas(frame, npartitions=2)).params.iloc[0]
expected = mean()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(mean).get(timeout=60) == expected
"""


def test_a_forked_child_can_fit_after_its_parent_has():
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=180)
