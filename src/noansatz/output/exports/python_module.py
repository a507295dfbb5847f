"""A Python module that needs the standard library alone."""

from string import Template

from noansatz.output.exports.source import Source, commented, table_fields

_OPENING = Template('''\
import bisect
import math

${name}_variations = $variations


def _weights(nodes, x):
    """The index and weight of each of the four nodes around x, in a cubic through them."""
    first = min(max(bisect.bisect_right(nodes, x) - 2, 0), len(nodes) - 4)
    near = range(first, first + 4)
    for i in near:
        yield i, math.prod((x - nodes[j]) / (nodes[i] - nodes[j]) for j in near if j != i)
''')

_CURVE = Template('''

${f}_min, ${f}_max = $low, $high


def ${f}(x):
    """The mean at the number x."""
    if not ${f}_min <= x <= ${f}_max:
        return math.nan
    nodes, means = _${f}[:2]
    return sum(w * means[i] for i, w in _weights(nodes, x))


def ${f}_variation(x, k):
    """The shift of the mean in variation k."""
    if not (${f}_min <= x <= ${f}_max and 0 <= k < ${name}_variations):
        return math.nan
    nodes, scales, steps = _${f}[2:]
    return sum(w * scales[i] * steps[i * ${name}_variations + k] for i, w in _weights(nodes, x))


def ${f}_error(x):
    """One standard deviation."""
    return math.hypot(*(${f}_variation(x, k) for k in range(${name}_variations)))


_${f} = (
$mean_nodes
), (
$means
), (
$nodes
), (
$scales
), (
$steps
)
''')


def python_module(source: Source) -> str:
    opening = _OPENING.substitute(name=source.name, variations=source.variations)
    curves = [
        _CURVE.substitute(table_fields(table), name=source.name, f=identifier)
        for identifier, table in source.tables.items()
    ]
    return "".join([commented(source, "#", 0), "\n", opening, *curves])
