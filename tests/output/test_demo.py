import runpy
from pathlib import Path

import noansatz as na


def test_the_demo_prints_a_verdict_and_writes_its_plot(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "demo.py"))
    assert capsys.readouterr().out.startswith("Fit of 50 points by the posterior method.")
    assert Path("demo-output/gmn.png").read_bytes().startswith(b"\x89PNG")
    assert abs(na.load("demo-output/gmn.fit")(0) - 1) < 1e-6
