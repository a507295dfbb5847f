import numpy as np
import pytest

import noansatz as na

X = np.arange(1.0, 6)


def flat_fit(shift, error, **options):
    return na.fit(na.Data(X, X + shift, error=error), method=na.Gaussian("flat"), **options)


def test_the_distance_is_in_the_deviations_added_in_quadrature(tmp_path):
    first, second = flat_fit(1.0, 0.3, fix={0: 1}), flat_fit(0.0, 0.4, fix={0: 1})
    comparison = na.compare(first, second, at=[0, *X], labels=("new", "old"))
    np.testing.assert_allclose(comparison["f"].distance, [0, 2, 2, 2, 2, 2])
    assert comparison.distance == pytest.approx(2)
    assert "new against old" in str(comparison) and "band is 0.75 of" in str(comparison)
    ratio = comparison.plot(tmp_path / "ratio.png").axes[1].lines[0].get_ydata()
    np.testing.assert_allclose(ratio[1:], (X + 1) / X)


def test_fits_with_nothing_in_common_are_refused():
    with pytest.raises(na.InputError, match="no function or parameter of the same name"):
        na.compare(flat_fit(0, 1), flat_fit(0, 1, name="g"))
    with pytest.raises(na.InputError, match="two fits"):
        na.compare(flat_fit(0, 1), "old.fit")
