"""Gamma rays against hadrons in the MAGIC telescope (R. K. Bock et al., NIM A 516 (2004) 511).

A source shows as a peak at small alpha, so a score that uses alpha makes one out of background.
"""

from dataclasses import replace

from public import sample

from noansatz.events import compare, read_events

NAMES = ("length", "width", "size", "conc", "conc1", "asym", "m3long", "m3trans", "alpha", "dist")

events = read_events(sample("magic/magic04.data"), label="c11 == 'g'")
events = replace(events, inputs=NAMES, spectators={"alpha": events.x[:, 8]})
comparison = compare(events, ["blend", "boosting", "knn", "likelihood", "fisher", "cuts"], folds=2)
print(comparison)
comparison.report("magic.html", rejection=0.95)

others = [column for column, name in enumerate(NAMES) if name != "alpha"]
blind = replace(events, x=events.x[:, others], inputs=tuple(NAMES[i] for i in others))
print("\nHadrons with alpha below 10°, before and after a cut that rejects 95% of them:")
for title, result in (("with", comparison), ("without", compare(blind, ["boosting"], folds=2))):
    found = result.findings(rejection=0.95, importance=False).methods["boosting"]
    before, after = found.sculpting["alpha"].shares(-1, 10)
    print(f"  {title} alpha as an input: {before:.0%} and {after:.0%}; AUC {found.figures['auc']}")
