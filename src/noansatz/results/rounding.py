"""Numbers with errors, as physicists print them."""

import math


def with_error(value: float, error: float) -> str:
    """`value ± error`, rounded by the rule of the Particle Data Group."""
    if not (math.isfinite(value) and math.isfinite(error)):
        return f"{value:g} ± {error:g}"
    if error <= 2e-15 * abs(value):
        return f"{value:.12g} ± 0"
    power = math.floor(math.log10(error))
    leading = round(error / 10.0 ** (power - 2))
    if leading >= 950:
        error = 10.0 ** (power + 1)
    last_place = power - 1 if leading < 355 else power
    exponent = math.floor(math.log10(max(abs(value), error)))
    exponent = 0 if -4 < exponent < 6 else exponent
    decimals = max(exponent - last_place, 0)
    value, error = (round(number, -last_place) / 10.0**exponent + 0.0 for number in (value, error))
    text = f"{value:.{decimals}f} ± {error:.{decimals}f}"
    return f"({text})e{exponent}" if exponent else text
