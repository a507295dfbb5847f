import numpy as np
import pytest

import noansatz as na


@pytest.fixture(scope="session")
def falling():
    """Data of a falling curve with a bump, which is 1 at x = 0."""
    x = np.linspace(0.2, 5, 30)
    y = np.exp(-x / 3) + 0.2 * np.exp(-4 * (x - 2) ** 2)
    noise = np.random.default_rng(0).normal(0, 0.02, len(x))
    return na.Data(x, y + noise, 0.02, name="falling", x_label="$Q^2$", y_label="G")


@pytest.fixture(scope="session")
def fit(falling):
    return na.fit(falling, fix={0: 1}, workers=1)


@pytest.fixture(scope="session")
def gaussian_fit(falling):
    """A fit whose distribution is an exact Gaussian."""
    return na.fit(falling, method=na.Evidence(hidden=range(2, 5), starts=32), workers=1)


@pytest.fixture(scope="session")
def awkward():
    """Names that mean something to a browser, a spreadsheet, a compiler or Matplotlib."""
    return ["</script><img src=x>", "=1+1", "*/ ??/\n\\", "$x_{ $"]


@pytest.fixture(scope="session")
def joint_fit(awkward):
    """Two functions and a parameter: seen directly, through an operator, and as a product."""
    page, sheet, code, mathematics = awkward
    f, g = na.Function(sheet), na.Function(code, factor=1 / (1 + na.x))
    x, grid = np.linspace(0, 3, 14), np.linspace(0, 3, 40)
    kernel = np.exp(-4 * (x[:, None] - grid) ** 2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    noise = np.random.default_rng(1).normal(0, 0.02, (3, len(x)))
    smeared = na.Data(y=kernel @ (2 + np.sin(grid)) + noise[0], error=0.02, name=page)
    direct = na.Data(
        x,
        np.exp(-x) + noise[1],
        0.02,
        normalisation=0.02,
        systematics={page: 0.005 * x},
        name=mathematics,
        y_label=mathematics,
    )
    product = na.Data(x, (2 + np.sin(x)) * np.exp(-x) + noise[2], 0.02, name="_product")
    observations = [
        na.Observation(kernel @ f(grid), smeared),
        na.Observation(g(x), direct),
        na.Observation(f * g + na.Parameter("c", (0, 0.1)), product),
    ]
    return na.fit(observations, method=na.Posterior(samples=400), workers=1)
