"""The neutron's magnetic form factor, from its measurements and no formula."""

from pathlib import Path

import noansatz as na
from noansatz.nucleon.datasets import dataset

fit = na.fit(dataset("gmn_2009").changed(name="measurements"), fix={0: 1})
print(fit)

print("\nG_Mn / (μ_n G_D)")
for q2 in (0.1, 1.0, 5.0):
    print(f"  at Q² = {q2} GeV²: {fit.at(q2)}")

folder = Path("demo-output")
folder.mkdir(exist_ok=True)
figure = fit.plot()
figure.suptitle("The neutron's magnetic form factor, with no assumed formula")
figure.savefig(folder / "gmn.png", dpi=200)
figure.savefig(folder / "gmn.pdf")
fit.report(folder / "report.html")
fit.save(folder / "gmn.fit")
fit.export(folder / "gmn.h")
print(f"\nThe plot is {folder / 'gmn.png'}. Beside it are a report, the saved fit and a C header.")
