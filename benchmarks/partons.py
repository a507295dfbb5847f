"""The fit of examples/partons/dis.toml: its quality, its speed against JAX, and closure tests."""

import runpy
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import noansatz as na
from benchmarks import replicas
from noansatz import partons
from noansatz.cli.cards.partons import read_parton_card
from noansatz.methods.replicas.solving import settle
from noansatz.methods.running import Runner
from noansatz.partons.checks import sum_rule_misses
from noansatz.partons.sea import anchored

CARD = Path(__file__).parents[1] / "examples" / "partons" / "dis.toml"
RACED = 48


class HardSea:
    """An invented proton, against the counting rules: a hard sea and gluon, and 2% of charm."""

    def xf(self, parton, x, scale):
        x = np.asarray(x)
        ubar = 0.1 * x**-0.15 * (1 - x) ** 4
        flavours = {"ubar": ubar, "dbar": ubar * (1 - 0.7 * x), "g": 1.2 * (1 - x) ** 3.2}
        flavours["u"] = ubar + 2.1875 * x**0.5 * (1 - x) ** 3
        flavours["d"] = flavours["dbar"] + 1.09375 * x**0.5 * (1 - x) ** 3
        flavours["s"] = flavours["sbar"] = 0.8 * ubar
        flavours["c"] = flavours["cbar"] = 1.05 * x**2 * (1 - x) ** 4
        return sum(w * flavours[name] for name, w in partons.flavour_weights(parton).items())


def held_out():
    """Truths that had no part in choosing the priors."""
    toy = runpy.run_path(str(CARD.with_name("toy.py")))
    return {"Les Houches": toy["LesHouches"](), "hard sea": HardSea()}


def timed_fit(label, card, **changes):
    start = time.process_time()
    fit = partons.fit(card.sets, **(card.options | changes), workers=1)
    seconds, figures = time.process_time() - start, fit.verdict.figures
    lowest = min((fit.predict(one).samples.min() for one in fit.setting.positive), default=np.nan)
    print(
        f"{label}: {seconds:.1f} CPU s, χ²/N {fit.chi2_by_set['total']:.4f}, sum rules to "
        f"{max(sum_rule_misses(fit).values()):.0e}, lowest positive value {lowest:.1e}",
        *(
            f"{k} {figures[k]:.4g}"
            for k in ("replaced", "r_hat", "effective_samples")
            if k in figures
        ),
        *fit.solution.diagnostics.warnings,
        sep="; ",
        flush=True,
    )
    return fit


def race(fit):
    """As in the benchmark `replicas`."""
    from benchmarks.partons_peer import peer_inputs

    with replicas.one_core():
        problem, plan, *_ = settle(fit.method, anchored(fit.solution.problem), 0, Runner(1))
        blocks = replicas.first_blocks(plan, RACED)
        target = replicas.target_of(plan, blocks)
        ours = replicas.seconds_to(target, replicas.our_run(plan, blocks), np.inf)
        peer = replicas.peer_cell(peer_inputs(problem, plan, blocks), target, ours, longest=25)
    print(f"replicas per CPU s: ours {RACED / ours:.3g}, JAX {peer}", flush=True)


def closure(label, fit, method, trials, truth=None):
    start = time.process_time()
    found = fit.closure(truth or fit.setting.reference, method, trials=trials, workers=1)
    data = found["predictions"]
    inside = (abs(data.pulls) < 1).mean(axis=1)
    covered = [f"{name} {one.coverage95.value:.0%}" for name, one in found.quantities.items()]
    print(
        f"closure, {label}, {trials} fits: 1σ covers {inside.mean():.3f} ± "
        f"{inside.std(ddof=1) / trials**0.5:.3f}, the 68% interval {data.coverage68.value:.3f}; "
        "√(bias/variance) {:.2f} ± {:.2f}".format(*data.bias_to_variance),
        f"95% covers {', '.join(covered)}",
        f"{found.doubtful} fits warned; {time.process_time() - start:.0f} CPU s",
        sep="; ",
        flush=True,
    )


def by_replicas(card):
    timed_fit("warm-up", card, method=partons.replicas(count=2), t0=0)
    fit = timed_fit("100 replicas", card)
    race(fit)
    closure("prefactor", fit, replace(fit.method, count=40), 50)
    for name, truth in held_out().items():
        closure(f"prefactor, {name}", fit, replace(fit.method, count=40), 15, truth)
    closure("feature scaling", fit, partons.replicas("features", count=40), 10)


def by_posterior(card):
    na.fit(na.Data([0, 1, 2], [1, 2, 2], 0.1), workers=1)
    fit = timed_fit("posterior", card, method="posterior", positive=card.options["positive"][:1])
    short = na.Posterior(samples=400, chains=4, patience=0.004)
    closure("posterior", fit, short, 5)
    for name, truth in held_out().items():
        closure(f"posterior, {name}", fit, short, 2, truth)


def main():
    card = read_parton_card(str(CARD))
    by_replicas(card)
    by_posterior(card)
