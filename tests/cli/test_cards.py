import json
from pathlib import Path

import numpy as np
import pytest

import noansatz as na
from noansatz.cli.cards.building import read_card
from noansatz.cli.formulas import parse_formula
from noansatz.cli.main import main

X, GRID = np.linspace(0.2, 3, 10), np.linspace(0, 3, 12)
KERNEL = np.exp(-((X[:, None] - GRID) ** 2))
CARD = """
seed = 2
method = { name = "posterior", samples = 200 }

[functions.f]
[functions.g]
fix = [[0, 1]]
factor = "(1 + x)^-1"

[parameters.c]
prior = [0, 0.1]

[operators.K]
matrix = "kernel.txt"
grid = "grid.txt"

[[data]]
file = "smeared.csv"
prediction = "K @ f + c"

[[data]]
file = "sum.csv"
prediction = "f(x) + 2 * g(x)"

[[constraints]]
prediction = "integral(f, 0, 3)"
value = 4.5

[results]
area = "integral(f, 0, 3)"
slope = "derivative(g)(1)"
"""


@pytest.fixture
def card(tmp_path):
    """Writes the card beside its files, with one piece of its text replaced."""
    for name, y in (("smeared", KERNEL @ GRID), ("sum", X + 2 / (1 + X))):
        table = np.c_[X, y, 0 * X + 0.05]
        np.savetxt(tmp_path / f"{name}.csv", table, delimiter=",", header="x,y,error", comments="")
    np.savetxt(tmp_path / "kernel.txt", KERNEL)
    np.savetxt(tmp_path / "grid.txt", GRID)

    def write(old="", new=""):
        (tmp_path / "card.toml").write_text(CARD.replace(old, new, 1))
        return str(tmp_path / "card.toml")

    return write


def test_a_card_gives_what_python_gives(card, capsys, tmp_path):
    assert main(["run", card(), "--json", "--workers", "1"]) == 0
    facts = json.loads(capsys.readouterr().out)
    f, g = na.Function("f"), na.Function("g", fix={0: 1}, factor=(1 + na.x) ** -1)
    observations = [
        na.Observation(
            KERNEL @ f(GRID) + na.Parameter("c", (0, 0.1)), na.read(tmp_path / "smeared.csv")
        ),
        na.Observation(f + 2 * g, na.read(tmp_path / "sum.csv")),
    ]
    constraint, method = na.Exactly(f.integral(0, 3), 4.5), na.Posterior(samples=200)
    fit = na.fit(observations, constraints=constraint, method=method, seed=2, workers=1)
    assert facts["chi2"] == pytest.approx(fit.chi2)
    assert facts["results"]["area"] == pytest.approx({"value": 4.5, "error": 0}, abs=1e-6)
    assert facts["results"]["slope"]["value"] == pytest.approx(fit[g].derivative()(1))


def test_check_does_no_work(card, capsys, monkeypatch):
    monkeypatch.setattr(na.Posterior, "solve", lambda *_: pytest.fail("it fitted"))
    assert main(["run", card(), "--check"]) == 0
    assert "20 points in smeared, sum" in capsys.readouterr().out


def test_x_is_the_datas_own_where_a_curve_will_not_do(card):
    problem = read_card(card("f(x) + 2 * g(x)", "x * (K @ f) + g(x / 2)")).problem
    assert np.array_equal(problem.layout.sites[1][:10, 0], X / 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "factor =",
            "facter =",
            r"functions\.g\.facter: unknown key 'facter'. Did you mean 'factor'",
        ),
        ('prediction = "f(x)', 'predicton = "f(x)', r"data\[2\]\.predicton: .*'prediction'\?"),
        ("samples", "sample", "method: .*Did you mean 'samples'"),
        ("prior = [0, 0.1]", "", "parameters.c: the key 'prior' is missing"),
        ("[[0, 1]]", "[0, 1]", r"functions\.g\.fix: must be a list of \[x, value\]"),
        ("[[constraints]]", "[constraints]", "double brackets"),
        ("sum.csv", "none.csv", r"data\[2\]: .*none\.csv"),
        ("K @ f + c", "K @ ff + c", r"data\[1\]: .*Did you mean 'f'"),
        ("K @ f + c", "K @ f", "parameters.c: no prediction uses it"),
        ("K @ f + c", "f([1, 2]) + c", "has 2 values, but there are 10 points"),
        ('"grid.txt"', "[1, 2]", "operators.K: the matrix has 12 columns"),
        ('"grid.txt"', '"none.txt"', r"operators\.K: .*none\.txt"),
        ("[functions.f]", "[functions.exp]", "functions.exp: this name is taken"),
        ("derivative(g)(1)", "derivative(g)", "results.slope: a result is a value"),
        ("seed = 2", "seed = ", "not a run card in TOML.*line 2"),
        ("seed = 2", "seed = " + "[" * 5000, "nested too deeply"),
        ("seed = 2", "#" * 2**20, "may hold 1 MiB"),
        ("seed = 2", "sed = 2\nmetod = 1", r"(?s)'seed'\?.*'method'\?"),
    ],
    ids=lambda text: text[:24],
)
def test_a_fault_is_named_with_its_path(card, old, new, message):
    with pytest.raises(na.InputError, match=message):
        read_card(card(old, new))


def test_formulas_are_arithmetic():
    formula = parse_formula("-x^2 + sqrt(abs(x)) * hypot(3, 4) / 2 + sin(pi / 2)", {})
    assert formula(4.0).value == pytest.approx(-10)
    points = np.array([[1.0, 2], [3, 4]])
    assert list(parse_formula("x[0] * x[1]", {}, points).value) == [2, 12]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "x.__class__",
        "open('made', 'w')",
        "(lambda: 1)()",
        "[x for x in [1]]",
        "9**9**9**9",
        "exp(x, x)",
        "2(x + 1)",
        "exp",
        "derivative(x, 1e9)",
        "-" * 4000 + "x",
        "x+" * 9000 + "x",
    ],
    ids=lambda text: text[:24],
)
def test_a_formula_is_never_run_as_code(text):
    with pytest.raises(na.InputError):
        parse_formula(text, {})


def test_the_example_card_finds_its_truth(capsys):
    path = Path(__file__).parents[2] / "examples" / "smeared-peak" / "card.toml"
    assert main(["run", str(path), "--json", "--workers", "1"]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    for name, truth in {"height": 2.236, "area": 5.321}.items():
        assert abs(results[name]["value"] - truth) < 3 * results[name]["error"] < 0.3 * truth


def test_a_matrix_is_sought_beside_the_card_and_never_in_the_working_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "analysis").mkdir()
    (folder / "card.toml").write_text('[[data]]\nfile = "a.csv"\ncorrelation = "r.txt"')
    (folder / "a.csv").write_text("0,1,1\n1,2,1")
    (tmp_path / "r.txt").write_text("1 0.9\n0.9 1")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(na.InputError, match="no such file"):
        read_card("analysis/card.toml")
    (folder / "r.txt").write_text("1 0.5\n0.5 1")
    assert read_card("analysis/card.toml").problem.observations[0].data.covariance[0, 1] == 0.5


def test_a_result_that_fails_does_not_cost_the_fit(card, capsys, tmp_path):
    path = card("derivative(g)(1)", "integral(g / x, 0, 1)")
    assert main(["run", path, "--out", str(tmp_path / "out")]) == 2
    printed = capsys.readouterr()
    assert "results.slope: the integral from 0 to 1 does not converge" in printed.err
    assert "area" in printed.out
    assert na.load(tmp_path / "out" / "result.fit")["g"](0) == pytest.approx(1)
