"""Tables of several fits, and the report."""

import re

import pytest

import polyak
from support import command


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    return path


def test_the_table_is_the_commands_in_every_format(frame, tmp_path):
    fits = {name: polyak.fit(f"count ~ {name}", frame, "poisson") for name in ("x", "x + g + k")}
    for name, fit in fits.items():
        fit.save(tmp_path / name)
    table = polyak.table(fits, omit="k", stars=True, ratios=True)
    line = ["table", *(tmp_path / name for name in fits), "--omit", "k", "--stars", "--ratios"]
    assert table.as_text() == command(*line)
    for form in ("markdown", "latex", "csv"):
        assert getattr(table, f"as_{form}")() == command(*line, "--format", form)
    assert "<table" in table._repr_html_()
    assert repr(polyak.table(list(fits.values()))).split()[:2] == ["(1)", "(2)"]


def test_a_table_refuses_what_it_cannot_show(frame):
    fit = polyak.fit("y ~ x", frame)
    with pytest.raises(ValueError, match="`omit` names"):
        polyak.table(fit, omit="g")
    with pytest.raises(ValueError, match=r"\(1\): `ratios`.*linear"):
        polyak.table(fit, ratios=True)
    with pytest.raises(TypeError, match="'str' object"):
        polyak.table(["fit.state"])
    with pytest.raises(ValueError, match="empty"):
        polyak.table([])


def test_the_report_is_the_commands_but_for_the_command_line(path, tmp_path):
    fit = polyak.fit("y ~ x + g", path)
    fit.report(ours := tmp_path / "ours.html", level=0.9)
    theirs = tmp_path / "theirs.html"
    command("fit", path, "--formula", fit.formula, "--level", 0.9, "--report", theirs)
    page = ours.read_text(encoding="utf-8")
    whole = theirs.read_text(encoding="utf-8")
    assert page == re.sub('<section id="command">.*?</section>\n?', "", whole, flags=re.S)
    assert f"<dd>{path}</dd>" in page
    assert "<dd>g = a</dd>" in page
    with pytest.raises(ValueError, match="choose another name"):
        fit.report(path)


def test_a_file_that_changed_before_the_save_is_not_taken_for_the_one_fitted(frame, path, tmp_path):
    fit = polyak.fit("y ~ x", path)
    frame[:500].to_csv(path, index=False)
    with pytest.warns(polyak.FitWarning, match="rows.csv has changed"):
        fit.save(state := tmp_path / "state")
    assert polyak.Stream.load(state).update(path).rows_used == len(frame) + 500
