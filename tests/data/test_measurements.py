import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from noansatz import Asymmetric, Data, InputError
from noansatz.data.covariance import square_root, whitener

X, Y = [1, 2, 3], [10, 20, 30]
ONE = np.eye(3)
COUNTED = {"y": None, "counts": [1, 0, 2]}
IMPOSSIBLE = [[1, 0.9, 0.6], [0.9, 1, 0.9], [0.6, 0.9, 1]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"error": 1, "correlation": IMPOSSIBLE, "name": "A"}, "'A'.*-0.0077"),
        ({"error": [0, 0.1, 0.1]}, "row 1: the error is zero.*fix="),
        ({"error": [0.1, -0.1, 0.1]}, "row 2: the error is -0.1"),
        ({"error": [0.1, None, 0.1]}, "row 2: the error is nan"),
        ({"error": [1, 1]}, "has 2 values, but there are 3"),
        ({"error": Asymmetric(1, [1, 0, 1])}, "row 2: the error is zero"),
        ({"error": Asymmetric(-1, 1)}, "upper error is -1"),
        ({"y": [1, np.nan, 3]}, "row 2: y is nan"),
        ({"y": [1, 2, np.inf]}, "row 3: y is inf"),
        ({"y": np.ma.array(Y, mask=[0, 1, 0])}, "row 2: y is nan"),
        ({"y": ["a", "b", "c"]}, "real numbers"),
        ({"y": [1j, 2, 3]}, "complex"),
        ({"y": None}, "either y or counts"),
        ({"counts": Y}, "either y or counts"),
        ({"x": [], "y": []}, "no points"),
        ({"x": [1, 2]}, "x has 2 values, but y has 3"),
        ({"error": 1, "covariance": ONE}, "Is the matrix the total"),
        ({"covariance": ONE, "correlation": ONE}, "comes with a correlation"),
        ({"correlation": ONE}, "need error="),
        ({"covariance": np.eye(2)}, "shape"),
        ({"covariance": -ONE}, "below zero"),
        ({"covariance": np.tri(3)}, "not symmetric"),
        ({"covariance": np.ones((3, 3))}, "repeat others"),
        ({"error": 1, "correlation": 100 * ONE}, "percentages"),
        ({"error": 1, "extra_covariance": IMPOSSIBLE}, "extra_covariance is not positive"),
        ({"error": 1, "systematics": [1, 2, 3]}, "under a name"),
        ({"error": 1, "normalisation": 2}, "0.02 for 2%"),
        ({"error": 1, "x_error": -1}, "x_error is -1"),
        ({"x_error": 1}, "needs Gaussian errors"),
        ({"x": None, "error": 1, "x_error": 1}, "needs x"),
        ({"bins": [0, 1, 2, 3]}, "either x or bins"),
        ({"x": None, "bins": [0, 1, 2]}, "need 4 edges"),
        ({"x": None, "bins": [0, 1, 1, 2]}, "row 2: the bin's width is 0"),
        ({"exposure": 2}, "goes with counts"),
        (COUNTED | {"error": 1}, "Poisson"),
        (COUNTED | {"counts": [1, 0.5, 2]}, "row 2: the count is 0.5"),
        (COUNTED | {"exposure": 0}, "must be positive"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        Data(**{"x": X, "y": Y} | given)


def test_totals_hold_every_source_once():
    correlation = np.array([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]])
    shifts, extra = np.array([1, -1, 2]), np.full((3, 3), 0.25)
    common = {"systematics": {"a": shifts}, "extra_covariance": extra, "normalisation": 0.1}
    data = Data(X, Y, 2, correlation=correlation, **common)
    total = 4 * correlation + extra + np.outer(shifts, shifts) + 0.01 * np.outer(Y, Y)
    assert_allclose(data.covariance, total)
    assert_allclose(data.error, np.sqrt(np.diag(total)))


def test_unknown_noise_has_no_totals():
    data = Data([2, 1, 1], Y)
    assert (data.error, data.covariance, data.x.tolist()) == (None, None, [2, 1, 1])


def test_asymmetric_rules_are_recorded():
    data = Data([0], [1], Asymmetric(0.3, -0.1), systematics={"a": Asymmetric(-0.2, -0.4)})
    assert_allclose(
        [*data.sides, data.point_error, *data.common_shifts], [[0.3], [0.1], [0.2], [-0.3]]
    )
    assert len(data.notes) == 2


def test_counts_give_a_density():
    data = Data(counts=[8, 0], bins=[0, 2, 3], exposure=2)
    assert_array_equal([data.x, data.y], [[1, 2.5], [2, 0]])


def test_tiny_errors_do_not_underflow():
    data = Data(X, Y, 3e-200, systematics={"a": 4e-200})
    assert_allclose(data.error, 5e-200)


def test_whitening_over_many_decades():
    sizes = np.array([1, 1e-7, 1e-14])
    covariance = (0.5 + ONE / 2) * np.outer(sizes, sizes)
    white, root = whitener(Data(X, Y, covariance=covariance).covariance), square_root(covariance)
    assert_allclose(white @ covariance @ white.T, ONE, atol=1e-12)
    assert_allclose(root @ root.T, covariance)


def test_data_cannot_change_even_after_pickling():
    given = np.array(Y, dtype=float)
    data = Data(X, given, 1, systematics={"a": 1})
    given[0] = 0
    for copy in (data, pickle.loads(pickle.dumps(data))):
        assert copy.y[0] == 10
        with pytest.raises(ValueError, match="read-only"):
            copy.y[0] = 0
        with pytest.raises(AttributeError):
            copy.name = "other"


def test_dates_and_durations_are_refused():
    pandas = pytest.importorskip("pandas")
    dates = pandas.to_datetime(["2020-01-01", None, "2020-01-03"])
    zoned = pandas.Series(dates.tz_localize("UTC"))
    for x in (dates, zoned, list(dates.to_numpy()), pandas.to_timedelta(X, unit="s")):
        with pytest.raises(InputError, match="dates and times as numbers"):
            Data(x, Y, 1)


def test_series_in_different_orders_are_refused():
    series = pytest.importorskip("pandas").Series
    x, turned = series(X), series(Y)[::-1]
    for given in ({"y": turned}, {"error": Asymmetric(1, turned)}, {"systematics": {"a": turned}}):
        with pytest.raises(InputError, match="same labels in different orders"):
            Data(x, **{"y": Y, "error": 1} | given)
    assert_array_equal(Data(x, series(Y, index=[7, 8, 9])).y, Y)
