import argparse
import csv
import json

import numpy as np
import pytest

import noansatz as na
from noansatz.cli import nucleon
from noansatz.nucleon.datasets import dataset
from noansatz.nucleon.paper import published
from noansatz.nucleon.paper.analysis import paper_fit
from noansatz.output.evidence_plots import plot_search

GMN = "gmn_2009"


def test_the_tables_are_whole():
    sizes = [len(dataset(name)) for name in published.HIDDEN_UNITS]
    assert sizes == [50, 34, 48, 59, 92, 86]
    assert dataset("gen_2009", error_at_zero=0.001).y[0] == 0
    assert "not published" in dataset("gep_tpe").notes[0]
    with pytest.raises(na.InputError, match="gmn_2009"):
        dataset("gmn")


@pytest.mark.parametrize(("name", "chi2_per_point"), [(GMN, 0.70), ("gen_2009", 0.64)])
def test_the_published_curves_describe_the_tables(name, chi2_per_point):
    data = dataset(name)
    pulls = (published.appendix_curve(name, data.x) - data.y) / data.error
    assert np.mean(pulls**2) == pytest.approx(chi2_per_point, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", [GMN, "gen_2009", "gmp_tpe", "gep_rosenbluth"])
def test_the_evidence_picks_the_papers_size(name, seed):
    assert paper_fit(name, seed=seed, workers=1).hidden_units == published.HIDDEN_UNITS[name]


def test_the_stand_in_for_gep_needs_three_or_four_units():
    assert paper_fit("gep_tpe", workers=1).hidden_units in (3, 4)


def test_table_2():
    fit = paper_fit(GMN, workers=1)
    row = published.ERRORS_AT_ZERO.index(0.001)
    for q2, column in published.TABLE_2.items():
        value, error = column[row]
        assert fit(q2) == pytest.approx(value, abs=error)
        # At Q² = 0 the band is the added point's own error; the paper prints about 1/√2 of it.
        assert fit.std(q2) == pytest.approx(error if q2 else 0.001, rel=0.25 if q2 else 0.01)


@pytest.mark.parametrize(
    "options", [{"optimiser": "rprop"}, {"optimiser": "quickprop"}, {"prior": "three"}]
)
def test_optimisers_and_priors_agree_within_the_band(options):
    q2 = np.geomspace(0.01, 10, 60)
    usual = paper_fit(GMN, {"hidden": 3}, workers=1)
    other = paper_fit(GMN, {"hidden": 3, **options}, workers=1)
    assert np.all(abs(other(q2) - usual(q2)) < usual.std(q2))


def test_the_search_plot_shows_the_record():
    fit = paper_fit(GMN, {"starts": 64, "prior": "three"}, workers=1)
    sizes = fit.solution.diagnostics.record.sizes
    by_size, starts, _, alpha = plot_search(fit).axes
    assert list(by_size.lines[0].get_ydata()) == [size.log_evidence for size in sizes]
    assert len(starts.lines) == 5
    assert len(alpha.patches) == 3


def test_the_command_writes_figures_and_tables(tmp_path, capsys):
    parser = argparse.ArgumentParser()
    nucleon.register(parser.add_subparsers())
    words = f"nucleon paper --starts 40 --workers 1 --format svg --json --out {tmp_path}"
    arguments = parser.parse_args(words.split())
    arguments.run(arguments)
    printed = json.loads(capsys.readouterr().out)
    assert len(list(tmp_path.glob("fig*.svg"))) == 12
    for name, count in {"sizes": 6, "table1": 10, "table2": 15}.items():
        rows = list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))
        assert len(rows) == len(printed[name]) == count
    assert float(rows[8]["published_value"]) == 0.9665
    assert float(rows[8]["value"]) == printed["table2"][8]["value"]
