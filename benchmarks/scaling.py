"""The default fit from 5,000 to 500,000 points, beside Gaussian processes."""

from benchmarks.features import show

SIZES = (5_000, 50_000, 500_000)


def main():
    print(f"{'points':36}", *(f"{size:19,}" for size in SIZES))
    for name in ("posterior, errors", "posterior, no errors", "peer: tinygp's process"):
        show(name, SIZES)
    show("peer: scikit-learn's process", SIZES[:1])
