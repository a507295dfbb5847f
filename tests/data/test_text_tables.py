import gzip
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from noansatz.data.readers import long_text
from noansatz.data.readers.options import Options
from noansatz.data.readers.read import read

BODY = "0.5,1.25,0.05\n1.5,-2.5,0.25\n2,40,2\n"
CLEAN = "x,y,error\n" + BODY
SPACED = BODY.replace(",", " ")
FORMS = {
    "clean": CLEAN,
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "aligning tabs": "x\ty\terror\n0.5\t\t1.25\t0.05\n1.5\t-2.5\t\t0.25\n2\t40\t2\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": SPACED.replace(".", ","),
    "quoted decimal commas": 'x,y,error\n"0,5","1,25","0,05"\n"1,5","-2,5","0,25"\n2,40,2\n',
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": "t [µs];U\n0,5;1,25 ± 0,05\n1,5;-2,5 ± 0,25\n2;40 ± 2\n".encode("cp1252"),
    "minus sign": CLEAN.replace("-", "−"),
    "title and footer": "Run 7 of 2024,,\n,,\n" + CLEAN + ",,\nSource: our lab,,\n",
    "title of three words": "Kubon et al\n" + SPACED,
    "comments": "# from the log\n% x y dy\n0.5 1.25 0.05 # first\n\n1.5 -2.5 0.25\n! ok\n2 40 2",
    "units row": "Q2,G,err\nGeV^2,1,1\n" + BODY,
    "Origin": "T\tR\tError\nK\tOhm\tOhm\n\tSample 1\tSample 1\n" + BODY.replace(",", "\t"),
    "Origin with rare units": "T,G,dG\n°F,µS,µS\n,Sample 1,Sample 1\n" + BODY,
    "Origin without units": "T,G,dG\n,,\n,Sample 1,Sample 1\n" + BODY,
    "no unit of x": "z,mu,err\n,mag,mag\n" + BODY,
    "no unit of x, and rare ones": "z,mu,err\n,dex,dex\n" + BODY,
    "Mathematica": "0.5\t1.25\t5.*^-2\n1.5\t-2.5\t2.5*^-1\n2.\t4.*^1\t2.*^0\n",
    "bold LaTeX": "0.5 & 1.25 & 0.05 \\\\\n\\textbf{1.5} & $\\mathbf{-2.5}$ & {\\bf 0.25} \\\\\n"
    "\\rowcolor{gray} 2 & 40 & 2 \\\\\n",
    "bold Markdown": "|0.5|1.25|0.05|\n|1.5|-2.5|0.25|\n|**2**|**40**|**2**|\n",
    "repeated header": CLEAN.replace("2,40", "x,y,error\n2,40"),
    "other order": "error,y,x\n0.05,1.25,0.5\n0.25,-2.5,1.5\n2,40,2\n",
    "index": ",x,y,error\n0,0.5,1.25,0.05\n1,1.5,-2.5,0.25\n2,2,40,2\n",
    "remarks": "0.5 1.25 0.05 Kubon et al. 2002\n1.5 -2.5 0.25\n2 40 2 Rock\n",
    "header of two lines": '"time\n(s)",U,U_err\n' + BODY,
    "Fortran": "5.0D-01 1.25D+00 5.d-2\n1.5D0 -.25D+1 2.5E-01\n2. 4.0D1 2.\n",
    "brackets": "0.5 1.25(5)\n1.5 -2.50(25)\n2 4.0(2)e1\n",
    "plus-minus": "0.5 1.25 ± 0.05\n1.5 -2.5 +/- 0.25\n2 (4.0±0.2)e1\n",
    "percent cells": "x,y,error\n0.5,1.25,4%\n1.5,-2.5,10 %\n2,40,2\n",
    "percent column": "x,y,error (%)\n0.5,1.25,4\n1.5,-2.5,10\n2,40,5\n",
    "relative column": "x,y,rel_err\n0.5,1.25,.04\n1.5,-2.5,.1\n2,40,.05\n",
    "Markdown": "| x | y | dy |\n|---|---|---|\n|0.5|1.25|0.05|\n|1.5|-2.5|0.25|\n|2|40|2|\n",
    "spaced powers": "0.5 125 × 10^-2 0.05\n1.5 -25 x 10^-1 0.25\n2 4 · 10¹ 2\n",
    "LaTeX powers": "0.5 & $(12.5 \\pm 0.5) \\times 10^{-1}$ \\\\\n"
    "1.5 & $(-25 \\pm 2.5) \\cdot 10^{-1}$ \\\\\n2 & $(4 \\pm 0.2) \\times 10^{1}$ \\\\\n",
    "LaTeX": "$x$ & $y$ \\\\\n\\hline\n0.5 & $1.25 \\pm 0.05$ \\\\\n1.5 & $-2.5\\pm0.25$ \\\\\n"
    "2 & $40^{+2}_{-2}$ \\\\\n\\hline\n",
}
HEADERS = """x,y,dy x,y,sigma x,y,yerr X,Y,EY x,y,σ x,y,Δy q2,value,error t,U,u_U E,sigma,dsigma
E,sigma,error z,H,sigma_H T,R,uncertainty t,v,std mass,rate,rateError z,mu,mu_err x,y,stat
x,y,syst x,f(x),err x,y,s T,Cp,dCp"""


def assert_is_clean(data):
    assert_allclose(
        [data.x, data.y, data.error], [[0.5, 1.5, 2], [1.25, -2.5, 40], [0.05, 0.25, 2]]
    )
    assert not data.systematics


@pytest.mark.parametrize("form", FORMS)
def test_every_ordinary_form_gives_the_same_data(saved, form):
    assert_is_clean(read(saved(FORMS[form])))


@pytest.mark.parametrize("header", HEADERS.split())
def test_usual_names(saved, header):
    assert_is_clean(read(saved(f"{header}\n{BODY}")))


def test_compressed_and_open_files(saved):
    assert_is_clean(read(saved(gzip.compress(CLEAN.encode()), "table.csv.gz")))
    assert_is_clean(read(io.StringIO(CLEAN)))


def test_name_labels_and_notes(saved):
    data = read(saved("Q2 (GeV^2),G,dG,run\n1,2,0.1,7\n2,3,0.1,9\n", "gmn.csv"))
    assert (data.name, data.x_label, data.y_label) == ("gmn", "Q2 [GeV^2]", "G")
    assert data.notes == ("Columns: x = Q2; y = G; error = dG. Not used: run.",)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("x,y,error\n", {}, "no rows of numbers"),
        ("# c\nx,y,error\n1,2,.1\n\n2,3,-.1\n", {}, "line 5: error is -0.1; an error cannot be"),
        ("x,y,error\n1,2,.1\n2,3,0\n", {}, "line 3: the error is zero"),
        ("x,y,error\n1,2,.1\n2,3,\n3,4,.1\n", {}, "line 3: error is missing"),
        ("x,y,error\n1,2,\n2,3,\n", {}, "line 2: error is missing"),
        ("x,y,error\n1,nan,.1\n2,3,.1\n", {}, "line 2: y is 'nan'"),
        ("x,y,error\n1,2,.1\n2,3.O,.1\n3,4,.1\n", {}, "line 3: y is '3.O', not a number"),
        ("l.0,2,.1\n2,3,.1\n3,4,.1\n", {}, "line 1: column 1 is 'l.0'"),
        ("x,y,error\n1,2,.1\n2,3,.1\nx3,abc,.1\n", {}, "line 4: x is 'x3'"),
        ("error,R,T\n.1,2,3\n.1,3,4\n", {}, "y is not certain"),
        ("1 2(1)\n2 3\n3 4(1)\n", {}, "line 2: the error is missing"),
        ("1 2 .1\n2 .1\n3 4 .1\n", {}, "line 2: '2 .1' has numbers in 2 columns"),
        ("x,y,error\n1,2,.1\n2,3,5,.1\n3,4,.1\n", {}, "line 3"),
        ("x,y,error\n0,5,1,2,0,1\n1,5,2,2,0,1\n", {}, "decimal commas"),
        ("1;1,234\n2;2,345\n", {}, "may be 1.234 or 1234"),
        ("1 2 3 4\n2 3 4 5\n", {}, "--error"),
        ("t,U,I\n1,2,3\n2,3,4\n", {}, "y could be any of U, I"),
        ("x,y,z\n1,2,3\n2,3,4\n", {}, "whether z is the error"),
        ("x,y,err,syst\n1,2,.1,.2\n2,3,.1,.2\n", {}, "how the errors err, syst combine"),
        ("x y\n1 2\n2 3\nt u\n1 4\n2 5\n", {}, "has 2 tables"),
        ("12:00:01 2 .1\n12:00:02 3 .1\n", {}, "line 1: column 1 is '12:00:01'"),
        ("1/4 2 .1\n1/2 3 .1\n3/4 3 .1\n1 4 .1\n", {}, "line 1: column 1 is '1/4'"),
        ("May 2 .1\nJune 3 .1\n", {}, "line 1: column 1 is 'May'"),
        ("1 2 1/10\n2 3 1/10\n", {}, "line 1: column 3 is '1/10'"),
        ("time,G,dG\n12:00,2,.1\n12:01,3,.1\n", {}, "dG may be the error of G"),
        ("1 & 2 \\\\\n2 & 3 \\\\\n\\best{3} & \\best{4} \\\\\n", {}, "line 3: column 1 is"),
        ("1 & 2 \\\\\n\\best 2 & \\best 3 \\\\\n3 & 4 \\\\\n", {}, "has 2 tables"),
        ("0,1,2\n" + BODY, {}, "line 1: 0, 1, 2 may be the header"),
        (CLEAN, {"y": "eror"}, "Did you mean 'error'"),
        (CLEAN, {"x": 0}, "Positions count from 1"),
        (CLEAN, {"eror": 3}, "Did you mean 'error'"),
        (CLEAN, {"rows": "2-9"}, "from 1 to 3"),
        (CLEAN, {"y": 2, "error": 2}, "used twice"),
        (b"\x00\x01\xff\x00", {}, "is not text"),
    ],
)
def test_refusals(saved, refusal, text, options, message):
    assert message in refusal(saved(text), **options)


def test_options_settle_what_a_table_without_names_leaves_open(saved):
    assert_array_equal(read(saved("12:00 1 2\n12:01 3 4\n"), x=2, y=3).y, [2, 4])
    assert_array_equal(read(saved("1 2 1/10\n3 4 1/10\n"), error="none").y, [2, 4])
    assert_is_clean(read(saved("0,1,2\n" + BODY), rows="2-"))
    assert len(read(saved("0,1,2\n" + BODY), rows="1-")) == len(
        read(saved("x,y,dy\n0,1,2\n" + BODY))
    )
    assert "is taken as a point" in read(saved("0,1\n1,0.5\n")).notes[0]


def test_bins_with_the_dash_of_latex(saved):
    data = read(saved("1.0--2.0 & 2 & .1 \\\\\n2.0--3.0 & 3 & .1 \\\\\n"))
    assert_array_equal(data.bins, [[1, 2], [2, 3]])


def test_a_missing_file(tmp_path, refusal):
    assert "gone.csv: there is no such file" in refusal(tmp_path / "gone.csv")


def test_options_settle_marks_and_encodings(saved):
    path = saved("1;1,234\n2;2,345\n")
    assert_allclose(read(path, decimal=",").y, [1.234, 2.345])
    assert_allclose(read(path, decimal=".").y, [1234, 2345])
    assert_allclose(read(saved("1;1.234,5\n2;2.345\n")).y, [1234.5, 2345])
    assert read(saved("время,ток\n1,2\n".encode("cp1251")), encoding="cp1251").y_label == "ток"


def test_dates_are_named_as_the_cause(saved):
    with pytest.raises(ValueError, match="dates and times as numbers"):
        read(saved("date,y,error\n2024-01-01,1,.1\n2024-02-01,2,.1\n"))


def test_dropped_rows_are_noted(saved):
    data = read(saved("x,y,error\n1,2,.1\n2,-,-\n3,4,\n4,5,.1\n"), drop_missing=True)
    assert_array_equal(data.x, [1, 4])
    assert data.notes == ("Left out for a missing value: line 3, line 4.",)


def test_named_errors_and_their_correlation(saved):
    path = saved("x,y,stat,syst,lumi err\n1,10,3,4,1\n2,20,3,4,2\n")
    data = read(path)
    assert_allclose(data.covariance, [[26, 10], [10, 29]])
    assert_allclose(read(path, systematics="syst").covariance, [[26, 18], [18, 29]])
    assert_allclose([*data.normalisations.values()], [[0.1, 0.1]])
    assert "syst (half of its variance correlated" in data.notes[-2]
    assert_allclose(read(path, independent="sys*").point_error, 5)
    assert_allclose(read(path, error="stat,syst").covariance, 25 * np.eye(2))
    assert list(read(path, shared="syst").systematics) == ["syst"]
    other = read(saved("x,y,stat,syst\n1,11,3,4\n2,21,3,4\n"))
    assert not data.systematics.keys() & other.systematics.keys()


@pytest.mark.parametrize(
    ("name", "common"), [("dsys", 8), ("G_sys", 8), ("total sys", 8), ("sys JES", 16), ("sys1", 16)]
)
def test_only_a_systematic_that_names_no_cause_is_a_sum(saved, name, common):
    data = read(saved(f"x,G,stat,{name}\n1,10,3,4\n2,20,3,4\n"))
    assert_allclose(data.covariance, [[25, common], [common, 25]])


def test_a_sum_adds_to_the_matrix_of_the_other_errors(saved):
    path = saved("x,y,stat,sys\n1,10,3,4\n2,20,3,4\n")
    data = read(path, correlation=[[1, 1 / 3], [1 / 3, 1]], matrix_of="stat")
    assert_allclose(data.covariance, [[25, 11], [11, 25]])


@pytest.mark.parametrize("total", ["error", "total error"])
def test_a_total_is_not_added_to_its_parts(saved, total):
    assert_allclose(read(saved(f"x,y,stat,syst,{total}\n1,9,3,4,5\n2,8,3,4,5\n")).error, 5)


def test_a_total_systematic_gives_way_to_its_sources(saved):
    data = read(saved("x,y,stat,sys1,sys2,total sys\n1,2,12,3,4,5\n2,2,12,3,4,5\n"))
    assert_allclose([data.error, *data.common_shifts], [[13, 13], [3, 3], [4, 4]])


def test_asymmetric_errors(saved):
    named = read(saved("x,y,err+,err-\n1,1,.3,.1\n2,2,.4,.2\n"))
    chosen = read(saved("1 1 .3 -.1\n2 2 .4 -.2\n"), error_plus=3, error_minus=4)
    inline = read(saved("x,y\n1,1 +0.3 -0.1\n2,2 +0.4 -0.2\n"))
    for data in (named, chosen, inline):
        assert_allclose(data.sides, [[0.3, 0.4], [0.1, 0.2]])


def test_bins_counts_and_errors_of_x(saved):
    counted = read(saved("E_low,E_high,counts\n0,2,6\n2,3,0\n"), exposure=3)
    assert (counted.x_label, counted.counts.tolist(), counted.y.tolist()) == ("E", [6, 0], [1, 0])
    assert_array_equal(read(saved("0 2 6\n2 3 0\n"), bins=[1, 2], counts=3).counts, [6, 0])
    summed = read(saved("E,y,dy\n0-2,6,2\n2-3,5,1\n"), divide_by_width=True)
    assert_array_equal([*summed.bins.T, summed.y, summed.error], [[0, 2], [2, 3], [3, 5], [1, 1]])
    for header, row in [("x,dx,y,dy", "1,.2,3,.4"), ("t,U,t_err,U_err", "1,3,.2,.4")]:
        data = read(saved(f"{header}\n{row}\n"))
        assert_array_equal([data.x, data.x_error, data.y, data.error], [[1], [0.2], [3], [0.4]])


def test_several_x_and_groups(saved):
    path = saved("a,b,y,err,set,norm\n1,2,3,1,p,.1\n2,3,4,1,q,.2\n3,4,5,1,p,.1\n")
    data = read(path, x=["a", "b"], normalisation="norm", group="set")
    assert_array_equal(data.x, [[1, 2], [2, 3], [3, 4]])
    assert_allclose([*data.normalisations.values()], [[0.1, 0, 0.1], [0, 0.2, 0]])
    assert_allclose([*read(path, x="a", normalisation="2%").normalisations.values()], 0.02)


def test_monte_carlo_samples(tmp_path, refusal):
    samples = np.random.default_rng(0).normal(size=(9, 4))
    np.savetxt(path := tmp_path / "samples.txt", samples)
    data = read(path, monte_carlo=True, rows="2-")
    assert_allclose([data.x, data.y], [[1, 2, 3], samples.mean(axis=0)[1:]])
    assert_allclose(data.covariance, np.cov(samples.T)[1:, 1:] / 9)
    assert "at most 3 points" in refusal(samples.T, monte_carlo=True)


LONG = [f"{i} {i}.25 0.5 ref" for i in range(400)]
# The middle of a long table, what follows its end, and whether pandas' parser can read it.
ODDITIES = {
    "plain": ([], [], True),
    "gaps and comments": (["", "# a pause", "", "7 7.5 1 ref"], ["", ""], True),
    "a footer": ([], ["", "Source: our lab", "# end"], True),
    "dashes": (["7 - - ref", "8 N/A - ref"], [], True),
    "dashes after a gap": (["", "7 - - ref"], [], True),
    "a missing error": (["7 7.5 - ref"], [], True),
    "nan": (["7 nan nan ref"], [], True),
    "a negative error": (["", "#", "7 7.5 -1 ref"], [], True),
    "a sign in a text": (["7 7.5 1 run#3"], [], True),
    "a Fortran power": (["7 7.5 5D-1 ref"], [], False),
    "a misprint": (["7 7.O 1 ref"], [], False),
    "a long row": (["7 7.5 1 2 ref"], [], False),
    "a repeated header": (["x y error source"], [], False),
    "a second table": (["# t U err source"], [], False),
    "a second table at the end": ([], ["t U err source", "1 2 3 ref"], False),
}


def outcome(path):
    try:
        data = read(path)
    except ValueError as problem:
        return str(problem)
    return data.x.tolist(), data.y.tolist(), data.error.tolist(), data.notes


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize(("separator", "mark", "end"), [",.\n", " .\n", (";", ",", "\r\n")])
def test_long_tables_are_read_as_short_ones(saved, monkeypatch, oddity, separator, mark, end):
    middle, footer, is_quick = ODDITIES[oddity]
    text = end.join(["Our run", "x y error source", *LONG, *middle, *LONG, *footer])
    path = saved(text.replace(" ", separator).replace(".", mark).encode())
    expected = outcome(path)
    monkeypatch.setattr(long_text, "LEAST_BYTES", 0)
    assert outcome(path) == expected
    assert not is_quick or long_text.long_table(path.read_bytes(), Options(), "")


@pytest.mark.parametrize(
    ("row", "odd"),
    [
        ("1 2 0.5", "1 0.5"),
        ("1,2,0.5", "1,,"),
        ("1,2,0.5", "1,2"),
        ("1,2,0.5,", "1,3,0.5,"),
        ("1, 2, 0.5", "1, , "),
        ("1\t2\t0.5", "1\t\t3\t0.5"),
        ("1;2;0,5", "1;2.345;0,5"),
        ("a,1,2,0.5", "%a,1,3,0.5"),
        ("a,1,2,0.5", "#a,1,3,0.5"),
        ("a,1,2,0.5", "run #3,1,3,0.5"),
        ('1,2,0.5,"a, b"', '1,3,0.5,"a\nb"'),
    ],
)
def test_odd_lines_in_long_tables(saved, monkeypatch, row, odd):
    path = saved("\n".join([*[row] * 200, odd, *[row] * 200]))
    expected = outcome(path)
    monkeypatch.setattr(long_text, "LEAST_BYTES", 0)
    assert outcome(path) == expected
