"""What a method asks of its trees."""

from typing import NamedTuple


class Rules(NamedTuple):
    """How nodes are split.

    Attributes:
        leaf_size, leaf_weight: The least in a leaf.
        inputs: How many are tried at a node, of those that vary there.
        is_random: One threshold at random on each input, in place of the best.
        by_entropy: In place of least squares, which on 0 and 1 is the Gini criterion.
        softness: 0 takes the best threshold. Otherwise each counts by its likelihood to the power
            1 / softness; the input with the greatest mean is cut at their median.
    """

    leaf_size: int
    leaf_weight: float
    inputs: int
    is_random: bool = False
    by_entropy: bool = False
    softness: float = 0.0
