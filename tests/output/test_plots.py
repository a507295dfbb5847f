import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import noansatz as na
from noansatz.output.extent import prefers_logarithm
from noansatz.output.figures import as_label

QUICK = {"method": na.Posterior(samples=200), "workers": 1}


def drawn(axes, label):
    return next(one for one in [*axes.get_children(), *axes.containers] if one.get_label() == label)


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_the_plot_shows_the_fit_its_data_and_their_pulls(fit, falling):
    main, pulls = fit.plot().axes
    assert legend(main) == ["mean", "68% band", "95% band", "fixed", "extrapolation", "falling"]
    x, y = drawn(main, "mean").get_data()
    assert (x[0], x[-1]) == (0, 5)
    assert np.allclose(y, fit(x))
    outline = drawn(main, "95% band").get_paths()[0].vertices
    assert np.allclose(np.unique(outline[outline[:, 0] == 5, 1]), fit.interval(5, 0.95))
    assert np.array_equal(drawn(main, "falling")[0].get_ydata(), falling.y)
    assert np.allclose(pulls.lines[1].get_ydata(), (falling.y - fit(falling.x)) / 0.02)
    assert (pulls.get_xlabel(), main.get_ylabel()) == ("$Q^2$", "G")
    assert (main.get_xscale(), main.get_yscale()) == ("linear", "linear")


def test_a_steep_spectrum_gets_logarithmic_axes_unless_told():
    x = np.geomspace(1, 1000, 15)
    fit = na.fit(na.Data(x, x**-2, 0.05 * x**-2), **QUICK)
    chosen, told = fit.plot().axes[0], fit.plot(x_scale="linear", y_scale="linear").axes[0]
    assert (chosen.get_xscale(), chosen.get_yscale()) == ("log", "log")
    assert (told.get_xscale(), told.get_yscale()) == ("linear", "linear")
    assert not prefers_logarithm(np.linspace(0.001, 1, 50))


def test_a_peak_with_a_long_tail_in_bins_from_zero_gets_logarithmic_axes():
    edges = np.r_[0, np.geomspace(1, 1000, 20)]
    y = np.diff(-1 / (1 + (edges / 10) ** 2)) / np.diff(edges)
    axes = na.fit(na.Data(y=y, bins=edges, error=0.05 * y), **QUICK).plot().axes[0]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert 0.1 < axes.get_xlim()[0] < 0.5


def test_each_data_set_is_drawn_against_what_predicts_it(joint_fit, tmp_path):
    figure = joint_fit.plot(tmp_path / "joint.svg")
    panels = [legend(axes) for axes in figure.axes if axes.get_legend()]
    assert [(entries[0], entries[-1]) for entries in panels] == [
        ("mean", "extrapolation"),
        ("mean", r"\$x_{ \$"),
        ("prediction", "</script><img src=x>"),
        ("mean", "_product"),
    ]


def test_only_valid_mathematics_is_typeset():
    assert as_label("$Q^2$") == "$Q^2$"
    assert as_label(r"$\nosuch$") == r"\$\nosuch\$"
    assert as_label("$x_{") == "$x_{"


def test_curves_compose_on_the_users_axes(fit, gaussian_fit, joint_fit):
    figure = Figure()
    axes = figure.add_subplot(xlabel="mine")
    axes.plot([0, 5], [1, 0], label="theory")
    assert fit.plot(ax=axes) is figure
    gaussian_fit.plot(ax=axes, data=False, label="evidence", color="red")
    assert figure.axes == [axes]
    assert {"theory", "mean", "evidence", "falling"} <= set(legend(axes))
    assert axes.get_xlabel() == "mine"
    with pytest.raises(na.InputError, match="ax= takes one curve"):
        joint_fit.plot(ax=axes)


def test_the_users_scales_and_limits_are_kept_and_free_ones_follow(fit):
    axes = Figure().add_subplot(xscale="log", xlim=(0.5, 2))
    fit.plot(ax=axes)
    assert (axes.get_xscale(), axes.get_xlim()) == ("log", (0.5, 2))
    assert axes.get_ylim()[1] < 2
    fit.predict(fit.functions[0] + 10).plot(ax=axes)
    assert axes.get_ylim()[1] > 10


def test_a_derivative_is_drawn_without_the_data(fit):
    (axes,) = fit.derivative().plot(x_range=(1, 4)).axes
    x, y = drawn(axes, "mean").get_data()
    assert np.allclose(y, fit.derivative()(x))
    assert (legend(axes), axes.get_ylabel()) == (["mean", "68% band", "95% band"], "f'")


def test_counts_get_poisson_bars():
    fit = na.fit(na.Data(counts=[9, 4, 1, 0], bins=[0, 2, 4, 6, 8]), **QUICK)
    bars = drawn(fit.plot().axes[0], "data")[2][1].get_segments()
    assert np.allclose(2 * np.array(bars)[2:, :, 1], [[0.173, 3.300], [0, 1.841]], atol=1e-3)


def test_two_variables_give_a_surface_and_a_table_at_chosen_points(tmp_path):
    x = np.random.default_rng(0).uniform(0, 1, (20, 2))
    fit = na.fit(na.Data(x, x.sum(axis=1), 0.1), **QUICK)
    assert {"x[0]", "row"} <= {axes.get_xlabel() for axes in fit.plot().axes}
    fit.export(tmp_path / "a.csv", x=x[:2])
    assert (tmp_path / "a.csv").read_text().startswith("x1,x2,value,error,covariance_1,")
    with pytest.raises(na.InputError, match="2 columns of x"):
        fit.export(tmp_path / "a.h")


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_figures_are_written_by_suffix(gaussian_fit, tmp_path, suffix, start):
    settings = dict(matplotlib.rcParams)
    gaussian_fit.plot(tmp_path / f"a.{suffix}")
    assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)
    assert dict(matplotlib.rcParams) == settings


def test_drawing_needs_no_pyplot_and_shows_in_a_notebook(gaussian_fit, tmp_path):
    gaussian_fit.save(tmp_path / "a.fit")
    script = (
        "import sys, noansatz as na; fit = na.load('a.fit'); print(fit)\n"
        "assert 'matplotlib' not in sys.modules\n"
        "assert fit.plot()._repr_png_()[1:4] == b'PNG' and 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", script.replace("a.fit", str(tmp_path / "a.fit"))], check=True
    )


def test_the_legend_hides_no_point_though_they_fill_the_axes():
    x = np.linspace(0, 40, 120)
    data = na.Data(x, np.sin(x), error=0.1)
    figure = na.fit(data, method="gaussian").plot()
    figure.draw_without_rendering()
    axes = figure.axes[0]
    points = axes.transData.transform(np.column_stack([x, data.y]))
    assert not axes.get_legend().get_window_extent().count_contains(points)
