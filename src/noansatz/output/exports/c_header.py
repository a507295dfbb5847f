"""A header for C99 and C++."""

from string import Template

import numpy as np

from noansatz.output.exports.source import Source, commented, table_fields
from noansatz.output.exports.tabulating import CurveTable

_OPENING = Template("""\
#ifndef NOANSATZ_${name}_H
#define NOANSATZ_${name}_H

#include <math.h>

enum { ${name}_variations = $variations };

// The weights of a cubic through the four nodes around x, and the index of the first of them.
static inline int ${name}_weights(const double *nodes, int n, double x, double *w) {
  int low = 1, high = n - 2;
  while (high - low > 1) {
    int middle = (low + high) / 2;
    if (nodes[middle] <= x) low = middle; else high = middle;
  }
  nodes += low - 1;
  for (int i = 0; i < 4; ++i) {
    w[i] = 1;
    for (int j = 0; j < 4; ++j)
      if (j != i) w[i] *= (x - nodes[j]) / (nodes[i] - nodes[j]);
  }
  return low - 1;
}
""")

_CURVE = Template("""
static const double ${f}_min = $low, ${f}_max = $high;

static inline double ${f}(double x) {
  static const double nodes[$m] = {
$mean_nodes};
  static const double means[$m] = {
$means};
  double w[4], sum = 0;
  if (!(x >= ${f}_min && x <= ${f}_max)) return NAN;
  int first = ${name}_weights(nodes, $m, x, w);
  for (int i = 0; i < 4; ++i) sum += w[i] * means[first + i];
  return sum;
}

static inline double ${f}_variation(double x, int k) {
  static const double nodes[$n] = {
$nodes};
  static const double scales[$n] = {
$scales};
  // Whole numbers in base 91, with 'P' for zero: a node's low digits, then its high ones, if any.
  static const char steps[$n][2 * ${name}_variations + 1] = {
$digits};
  double w[4], sum = 0;
  if (!(x >= ${f}_min && x <= ${f}_max) || k < 0 || k >= ${name}_variations) return NAN;
  int first = ${name}_weights(nodes, $n, x, w);
  for (int i = first; i < first + 4; ++i) {
    int low = steps[i][k], high = steps[i][${name}_variations + k];
    sum += w[i - first] * scales[i] * (low - 'P' + (high ? 91 * (high - 'P') : 0));
  }
  return sum;
}

static inline double ${f}_error(double x) {
  double sum = 0;
  for (int k = 0; k < ${name}_variations; ++k) {
    double shift = ${f}_variation(x, k);
    sum += shift * shift;
  }
  return sqrt(sum);
}
""")


def c_header(source: Source) -> str:
    opening = _OPENING.substitute(name=source.name, variations=source.variations)
    curves = [
        _CURVE.substitute(
            table_fields(table), name=source.name, f=identifier, digits=_digits(table)
        )
        for identifier, table in source.tables.items()
    ]
    return "".join([commented(source, "//", 0), "\n", opening, *curves, "\n#endif\n"])


def _digits(table: CurveTable) -> str:
    """The steps as a string for each node, which takes half the room of decimal numbers."""
    high = (table.steps + 45) // 91
    rows = (np.hstack([table.steps - 91 * high, high]) + ord("P")).astype(np.uint8)
    texts = (row.tobytes().decode().rstrip("P").ljust(high.shape[1], "P") for row in rows)
    # Two question marks would begin a trigraph.
    return ",\n".join('"' + text.replace("\\", r"\\").replace("?", r"\?") + '"' for text in texts)
