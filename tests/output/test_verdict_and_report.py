import json
import re
import shutil
from html import escape, unescape

import numpy as np
import pytest

import noansatz as na
from noansatz.output.plain import as_data
from noansatz.results.budget import error_budget


def test_a_good_fit_says_so(fit):
    text = " ".join(str(fit).split())
    assert text.startswith("Fit of 30 points by the posterior method. No warnings.")
    assert f"χ² = {fit.chi2:.1f} for {fit.verdict.degrees_of_freedom:.1f} degrees" in text
    assert "the data support x from 0.2 to 5" in text
    assert repr(fit) == str(fit)


def test_what_is_bad_stands_in_capitals(falling):
    wrong = na.Data(falling.x, falling.y, 2.0)
    fit = na.fit(wrong, method=na.Posterior(samples=200), workers=1)
    for text in (str(fit), fit._repr_html_()):
        assert "CHECK THIS FIT: 1 WARNING" in text
        assert "WARNING:" in text and "implausibly low" in text


def test_sets_parameters_and_shifts_are_listed_as_text(joint_fit, awkward):
    text, page = str(joint_fit), joint_fit._repr_html_()
    assert f"\n  {awkward[0]}" in text
    assert repr(joint_fit["c"]) in text
    assert "??/\n" not in text
    assert escape(awkward[0]) in page and "<img" not in page


def test_sources_of_files_are_named_plainly_and_stay_apart():
    x = np.linspace(0, 1, 8)
    tables = [
        {"x": x, "y": x + shift, "stat": x * 0 + 1, "sys": x * 0 + 0.5} for shift in (0, 0.01)
    ]
    sets = [na.read(table, name=name) for table, name in zip(tables, "AB", strict=True)]
    one, both = (na.fit(data, method="gaussian") for data in (sets[0], sets))
    assert [shift.name for shift in one.verdict.shifts] == ["sys"]
    assert [shift.name for shift in both.verdict.shifts] == ["sys of A", "sys of B"]
    assert "probability above 0.99." in " ".join(str(one).split())
    assert "systematic sys of B" in error_budget(both.solution, both.at(0.5))


@pytest.mark.parametrize(
    ("name", "options"),
    [("star_jets_csv/Figure12(Run12).csv", {}), ("atlas_dy_highmass", {"y": 2})],
)
def test_a_three_sigma_point_and_a_steep_spectrum_raise_no_alarm(outside_data, name, options):
    assert not na.fit(na.read(outside_data / "hepdata" / name, **options)).verdict.warnings


def test_the_report_of_the_evidence_method_shows_its_search(falling, tmp_path):
    fit = na.fit(falling, method=na.Evidence(hidden=(1, 2), starts=16), workers=1)
    fit.report(tmp_path / "report.html")
    assert "The search over sizes" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_verdict_is_strict_json(joint_fit):
    facts = json.loads(json.dumps(as_data(joint_fit.verdict), allow_nan=False))
    assert (facts["points"], facts["chi2"]) == (42, joint_fit.chi2)
    assert facts["parameters"]["c"] == {"value": joint_fit["c"].value, "error": joint_fit["c"].std}
    assert as_data([float("nan")]) == [None]


def test_the_report_in_a_browser_wide_and_narrow(joint_fit, awkward, tmp_path):
    browsing = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium")
    path = tmp_path / "report.html"
    joint_fit.report(path, title=awkward[0], results={awkward[1]: joint_fit["c"]})
    with browsing.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page, requests, complaints = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        assert page.title() == page.inner_text("h1") == awkward[0]
        assert all(name in page.inner_text("#verdict") for name in (*awkward[:2], awkward[3]))
        assert page.locator("script, img:not(figure img)").count() == 0
        assert page.locator("#curves img").count() == 4
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.get_by_role("link", name="Repeating").click()
        browsing.expect(page.locator("#repeating h2")).to_be_in_viewport()
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert complaints == []


def test_the_reports_script_repeats_the_fit(gaussian_fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gaussian_fit.save("result.fit")
    gaussian_fit.report("report.html")
    page = (tmp_path / "report.html").read_text()
    script = unescape(re.search(r"<pre>(import noansatz.*?)</pre>", page, re.DOTALL)[1])
    names = {}
    exec(script, names)
    assert names["fit"](1.0) == gaussian_fit(1.0)
    assert "Evidence(hidden=(2, 3, 4), starts=32), seed=0" in page
    assert f"noansatz {na.__version__}" in page
