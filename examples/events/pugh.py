"""A network against logistic regression on SUSY events, after Pugh, Gonzalez-Santiago and Johnson.

They trained on 1,000 events of 8 inputs, by 10,000 steps of back-propagation of size 0.01, tried
1 to 100 sigmoid units, and kept the width that did best on 100 test events.
"""

import argparse

import numpy as np
from public import sample

from noansatz.events import Classifier, Network, Scores, read_events
from noansatz.output.figures import new_figure, save_figure, styled

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--every", type=int, default=1, help="try only every Nth width")
parser.add_argument("--steps", type=int, default=10_000)
parser.add_argument("--out", default="pugh.png")
arguments = parser.parse_args()


def read(name):
    labels = np.loadtxt(sample(f"susy/{name}_label.csv"))
    return read_events(sample(f"susy/{name}.csv")).x, labels > 0


(x, y), (test_x, test_y) = read("susy_10Kn_train"), read("susy_100Kn_test")
few, many = slice(100), slice(100, None)


def trained(method, events=1000):
    return Classifier(method, scaling="standard").fit(x[:events], y[:events]).scores(test_x)


def error(scores, rows):
    return Scores(scores[rows], test_y[rows]).misclassification()


def verdict(title, scores, rows, tries=1):
    gain = error(logistic, rows) - error(scores, rows)
    conclusion = "better" if gain.value > 0 else "worse"
    conclusion = conclusion if tries * gain.p_value < 0.05 else "no difference is shown"
    print(f"{title}: accuracy {1 - error(scores, rows)}, gain {gain}: {conclusion}")


logistic = trained("logistic")
plain = {"activation": "sigmoid", "optimiser": "backpropagation", "rate": 0.01, "members": 1}
# The paper does not say how many events make a step. Here it is a hundred.
plain |= {"batch": 100, "epochs": max(arguments.steps // 10, 1)}
widths = range(1, 101, arguments.every)
networks = {width: trained(Network(hidden=width, **plain)) for width in widths}
chosen = min(networks, key=lambda width: error(networks[width], few).value)

print(f"Logistic regression on 100 test events: accuracy {1 - error(logistic, few)}")
verdict(f"The best width there, {chosen}", networks[chosen], few, tries=len(widths))
print(f"That verdict allows for picking the best of {len(widths)} tries on the same events.\n")
print(f"Logistic regression on 9,900 other events: accuracy {1 - error(logistic, many)}")
verdict("The same network", networks[chosen], many)
verdict("Our network, on the same 1,000 training events", trained("network"), many)
logistic_of_1000, logistic = logistic, trained("logistic", 10_000)
verdict("Both trained on 10,000 events", trained("network", 10_000), many)

figure = new_figure(9, 3.8)
for axes, rows in zip(figure.subplots(1, 2, sharey=True), (few, many), strict=True):
    gains = [error(logistic_of_1000, rows) - error(networks[width], rows) for width in widths]
    values, errors = 100 * np.transpose([(gain.value, gain.error) for gain in gains])
    styled(axes).errorbar(widths, values, errors, fmt="o", ms=3, lw=0.6)
    axes.axhline(0, color="grey")
    axes.set(xlabel="hidden units", title=f"{len(test_y[rows]):,} test events")
figure.axes[0].set_ylabel("accuracy above logistic regression, %")
save_figure(figure, arguments.out)
