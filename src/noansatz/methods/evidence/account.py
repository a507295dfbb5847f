"""What the evidence method says of its own run."""

from collections.abc import Iterator

import numpy as np

from noansatz.methods.evidence.options import Evidence
from noansatz.results.evidence_record import EvidenceRecord
from noansatz.results.solution import Diagnostics

_TRUSTED_FINDS = 5
_CLEAR_LEAD = 1.0


def diagnostics(
    method: Evidence, record: EvidenceRecord, function: str, normalised: bool
) -> Diagnostics:
    chosen = record.chosen
    mean_size = float(record.probabilities @ method.sizes)
    figures = {
        "log_evidence": chosen.log_evidence,
        "gamma": chosen.gamma,
        "times_found": chosen.times_found,
        "starts": method.starts,
    }
    names = ["alpha_slopes", "alpha_offsets", "alpha_linear"]
    alphas = zip(names if method.prior == "three" else ["alpha"], chosen.alphas, strict=False)
    return Diagnostics(
        method=method.name,
        hidden_units={function: mean_size if method.average else chosen.hidden_units},
        notes=tuple(_notes(method, record, normalised)),
        warnings=tuple(_warnings(method, record)),
        figures=figures | {name: float(alpha) for name, alpha in alphas},
        record=record,
    )


def _notes(method: Evidence, record: EvidenceRecord, normalised: bool) -> Iterator[str]:
    chosen = record.chosen
    rivals = [size for size in record.sizes if size is not chosen and len(size.shortlist)]
    if method.average:
        shares = zip(method.sizes, record.probabilities, strict=True)
        listed = ", ".join(f"1-{size}-1 {share:.0%}" for size, share in shares if share >= 0.005)
        yield f"The sizes are averaged by their evidence: {listed}."
    elif rivals:
        second = max(rivals, key=lambda size: size.log_evidence)
        lead = chosen.log_evidence - second.log_evidence
        yield (
            f"The evidence chose a 1-{chosen.hidden_units}-1 network, {lead:.1f} in ln evidence "
            f"ahead of 1-{second.hidden_units}-1."
            + " That is close: Evidence(average=True) weighs all sizes."
            * (lead < _CLEAR_LEAD)
        )
    if chosen.times_found >= _TRUSTED_FINDS:
        yield f"The best minimum was reached by {chosen.times_found} of {method.starts} starts."
    if normalised:
        yield "Normalisations scale the curve of a previous fit (the t₀ method), in three passes."


def _warnings(method: Evidence, record: EvidenceRecord) -> Iterator[str]:
    chosen = record.chosen
    if chosen.times_found < _TRUSTED_FINDS:
        yield (
            f"The best minimum was reached by only {chosen.times_found} of {method.starts} "
            "starts, too few to trust that there is no better one. Raise Evidence(starts=...)."
        )
    if not chosen.settled:
        yield "The chosen network's weights or α had not settled, so its band is rough."
    if len(record.sizes) > 1 and chosen is record.sizes[-1]:
        lead = chosen.log_evidence - np.max([size.log_evidence for size in record.sizes[:-1]])
        if lead > _CLEAR_LEAD:
            yield (
                f"The evidence is still rising at {chosen.hidden_units} hidden units, the most "
                "that were tried. Widen Evidence(hidden=...)."
            )
