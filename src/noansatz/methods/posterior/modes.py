"""The few large modes of a covariance, taken out of it as systematics.

The likelihood stays the same. But the chains can follow a mode that is a parameter, and they keep
to the data as they cool. Otherwise a mode that resembles the curve would let them start from no
curve at all, and stay there.
"""

import numpy as np

from noansatz.data.measurements import Data

MODE = "\0mode"
"""In the names of these systematics, and in no name that a user could give."""
_MOST_MODES = 6
_ABOVE_THE_REST = 20.0


def with_modes_apart(data: Data, index: int) -> Data:
    """The same data if no mode stands out. `index` keeps the names of data sets distinct."""
    from scipy.linalg import eigh

    if data.point_covariance is None or data.point_error is None or data.sides is not None:
        return data
    errors, size = data.point_error, len(data)
    correlation = data.point_covariance / np.outer(errors, errors)
    variances, modes = eigh(correlation, subset_by_index=(max(size - _MOST_MODES - 1, 0), size - 1))
    large = variances > _ABOVE_THE_REST * variances[0]
    if not large.any():
        return data
    shifts = errors * (modes[:, large] * np.sqrt(variances[large] - variances[0])).T
    rest = data.point_covariance - shifts.T @ shifts
    named = {f"{MODE} {k} of {index}": shift for k, shift in enumerate(shifts)}
    return data.changed(
        point_covariance=rest,
        point_error=np.sqrt(np.diag(rest)),
        systematics={**data.systematics, **named},
    )
