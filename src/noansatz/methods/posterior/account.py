"""The posterior's account of its run, for the verdict."""

from collections.abc import Mapping

import numpy as np

from noansatz.methods.posterior.chains import Chains
from noansatz.methods.posterior.sampling import AGREEMENT, Sampled
from noansatz.networks.posterior import arrays as at
from noansatz.results.networks import Networks
from noansatz.results.solution import Diagnostics


def account(
    cores: Mapping[str, Networks], sampled: Sampled, chains: Chains, tame: int
) -> Diagnostics:
    state, count = sampled.convergence, len(sampled.records)
    samples = sum(len(record.counts) for record in sampled.records)
    notes = [_scales(name if len(cores) > 1 else "The curve", core) for name, core in cores.items()]
    numbers = (
        f"R̂ = {state.r_hat:.2f}; {samples} samples are worth {state.usual:.0f} independent ones"
    )
    warnings = []
    if sampled.converged:
        notes.append(f"The {count} chains agree: {numbers}.")
    else:
        cause = "do not agree" if state.r_hat >= AGREEMENT else "mix slowly"
        warnings.append(
            f"Not converged: the {count} chains {cause} ({numbers}, and at worst "
            f"{state.least:.0f}). The band is rough; Posterior(patience=10) runs longer."
        )
    if tame < samples:
        notes.append(
            f"{1 - tame / samples:.1%} of the samples ran away beyond the data, and were left out."
        )
    figures = {
        "left_out": 1 - tame / samples,
        "converged": sampled.converged,
        "r_hat": min(state.r_hat, 1e6),
        "effective_samples": state.usual,
        "least_effective_samples": state.least,
        "steps": sampled.steps * count,
        "acceptance": chains.acceptance,
    }
    units = {name: float(core.sizes.mean()) for name, core in cores.items()}
    return Diagnostics("posterior", units, tuple(filter(None, notes)), tuple(warnings), figures)


def _scales(name: str, core: Networks) -> str:
    floors = core.axes[np.arange(core.columns), core.scales, at.FLOOR]
    parts = []
    if (floors > 0).any():
        lowest = floors[floors > 0].min()
        parts.append(f"of x in {np.mean(floors > 0):.0%} of its units (down to x = {lowest:.2g})")
    if core.rungs.any():
        parts.append(f"of y, in whole or part, in {np.mean(core.rungs > 0):.0%} of its samples")
    return f"{name} takes the logarithm {', and '.join(parts)}." if parts else ""
