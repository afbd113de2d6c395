"""Files as other programs write them give the fit of the clean frame."""

import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import polyak
from support import assert_same, simulate

FORMULA = "y ~ x + g"


@pytest.fixture
def clean():
    return simulate(300)[["y", "x", "g"]].round(3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


@pytest.mark.parametrize(
    ("write", "advice", "options"),
    [
        (lambda t: t.to_string(index=False), 'delimiter="whitespace"', {"delimiter": "whitespace"}),
        (lambda t: csv(t.assign(n='"a'), quoting=3), 'quote="none"', {"quote": "none"}),
        (lambda t: csv(t.assign(n="a,b"), quoting=3, escapechar="\\"), "escape=", {"escape": "\\"}),
        (lambda t: csv(t).replace("a\n", "a\n# next\n"), 'comment="#"', {"comment": "#"}),
        (lambda t: csv(t).replace("\n", "\nkg,m,-\n", 1), "label_rows=1", {"label_rows": 1}),
        (lambda t: t.to_csv(index_label=False), "row_names=True", {"row_names": True}),
        (lambda t: csv(t) + "(300 rows)\n", "footer=1", {"footer": 1}),
        (lambda t: csv(t.assign(x=t.x.map("{}%".format))), "formatted=True", {"formatted": True}),
        (lambda t: csv(t.assign(y=t.y.map("{} kg".format))), r'units=\["kg"\]', {"units": "kg"}),
    ],
)
def test_the_keyword_in_a_refusal_gives_the_clean_fit(clean, path, write, advice, options):
    path.write_text(write(clean))
    with pytest.raises(ValueError, match=advice):
        polyak.fit(FORMULA, path)
    assert_same(polyak.fit(FORMULA, path, **options), polyak.fit(FORMULA, clean))


def test_the_other_keywords_reach_the_reader(clean, path):
    dates = pd.date_range("2024-01-01", periods=len(clean))
    path.write_text(csv(clean.assign(x=dates.strftime("%m/%d/%Y")), header=False) + "7\n")
    formula = "V1 ~ as.numeric(V2)"
    fit = polyak.fit(formula, path, no_header=True, drop_short=True, date_order="mdy")
    assert fit.rows_dropped == 1
    assert fit.terms().equals(polyak.fit(formula, {"V1": clean.y, "V2": dates}).terms())


@pytest.mark.parametrize("options", [{"footer": 1}, {"no_header": True}, {"quote": "none"}])
def test_a_frame_has_no_layout(clean, options):
    with pytest.raises(ValueError, match="applies to files"):
        polyak.fit(FORMULA, clean, **options)


def test_a_doubt_names_a_keyword(clean):
    with pytest.warns(UserWarning, match=r'na=\["NA", "NaN", "NULL"\]'):
        polyak.fit(FORMULA, clean.replace("c", "NULL"))


WRITERS = {
    "pandas": lambda frame, path: frame.astype({"v": "category"}).to_parquet(path),
    "polars": lambda frame, path: (
        pl.from_pandas(frame).cast({"v": pl.String}).cast({"v": pl.Categorical}).write_parquet(path)
    ),
    "arrow": lambda frame, path: pq.write_table(
        pa.table({"x": frame.x, "v": pa.array(frame.v.tolist()).dictionary_encode()}), path
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("labels", [(0, 1), ("no", "yes"), (False, True)])
def test_a_categorical_outcome_does_not_follow_the_rows(path, writer, labels):
    frame = simulate(300).sort_values("hit", ascending=False)
    WRITERS[writer](frame.assign(v=[labels[hit] for hit in frame.hit])[["x", "v"]], path)
    expected = polyak.fit("hit ~ x", frame, "logistic")
    for data in (path, pq.read_table(path)):
        assert_same(polyak.fit("v ~ x", data, "logistic"), expected)


def test_a_declared_order_is_kept(clean, path):
    order = ["c", "a", "b"]
    expected = polyak.fit(FORMULA, clean, levels={"g": order})
    for ordered in (False, True):
        clean.assign(g=pd.Categorical(clean.g, order, ordered)).to_parquet(path)
        assert_same(polyak.fit(FORMULA, path), expected)
        assert_same(polyak.fit(FORMULA, pq.read_table(path)), expected)
    pl.from_pandas(clean).cast({"g": pl.Enum(order)}).write_parquet(path)
    assert_same(polyak.fit(FORMULA, path), expected)


@pytest.mark.parametrize("name", [None, "id"])
def test_a_dot_skips_the_index_and_takes_the_folders_column(clean, path, name):
    clean = clean.sort_values("g").rename_axis(name)
    clean.to_parquet(path, partition_cols=["g"], index=True)
    for data in (path, pa.Table.from_pandas(clean)):
        assert_same(polyak.fit("y ~ .", data), polyak.fit(FORMULA, clean))


def test_uuids_are_clusters(clean, path):
    ids = [uuid.UUID(int=(row % 50 + 200) << 120) for row in range(len(clean))]
    expected = polyak.fit(FORMULA, clean.assign(id=list(map(str, ids))), cluster="id")
    raw = pa.array([it.bytes for it in ids], pa.binary(16))
    pq.write_table(pa.table(clean).append_column("id", raw), path)
    for data in (path, clean.assign(id=ids)):
        assert_same(polyak.fit(FORMULA, data, cluster="id"), expected)


def test_a_type_that_arrow_lacks_matters_only_in_use(clean, path):
    pl.from_pandas(clean).with_columns(big=pl.lit(1, pl.Int128)).write_parquet(path)
    assert_same(polyak.fit(FORMULA, path), polyak.fit(FORMULA, clean))
    with pytest.raises(ValueError, match="column big"):
        polyak.fit("y ~ big", path)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_damaged_page_is_refused(clean, path, version):
    options = {"compression": None, "use_dictionary": False, "data_page_version": version}
    clean.to_parquet(path, write_page_checksum=True, **options)
    value = np.float64(clean.y[5]).tobytes()
    path.write_bytes(path.read_bytes().replace(value, bytes(8), 1))
    with pytest.raises(OSError, match="CRC"):
        polyak.fit(FORMULA, path)
