"""The PyTorch page and examples run, and intervals for predictions cover."""

import runpy

import pytest

import test_docs
from support import PACKAGE, ROOT

pytest.importorskip("torch")


def test_the_pages_examples_run_and_print_what_it_shows(tmp_path, monkeypatch, capsys):
    check = test_docs.test_a_pages_examples_run_and_print_what_it_shows
    check("docs/torch.md", tmp_path, monkeypatch, capsys)


def test_the_stalled_network_leaves_when_predicted_and_is_drawn(tmp_path, capsys):
    pytest.importorskip("sklearn")
    pytest.importorskip("matplotlib")
    runpy.run_path(PACKAGE / "examples/torch_stalled.py")["main"](tmp_path / "loss.svg")
    assert "is at a saddle" in capsys.readouterr().out
    assert "predicted exit" in (tmp_path / "loss.svg").read_text(encoding="utf-8")


def test_the_last_layer_has_an_interval_for_each_prediction(capsys):
    pytest.importorskip("sklearn")
    runpy.run_path(PACKAGE / "examples/torch_last_layer.py", run_name="__main__")
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[4:]]
    assert len(rows) == 12
    assert all(0 < float(row[3]) < float(row[2]) < float(row[5]) <= 1 for row in rows)


def test_intervals_for_a_softmax_heads_probabilities_cover():
    share, error, narrowed = runpy.run_path(ROOT / "benches/softmax_coverage.py")["coverage"](30)
    assert abs(share - 0.95) < 4 * error < 0.95 - narrowed
