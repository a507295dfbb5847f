"""The arrays that the sampler's kernels share, and the meaning of their columns."""

import math
from typing import NamedTuple

from noansatz.data.arrays import Array

# A row of a table of units. It goes on with one group of `AXIS_FIELDS` for each column of x.
FUNCTION, KIND, JITTER, LOG_GAIN, FREQUENCY, PHASE, WEIGHT, PRECISION = range(8)
NO_FUNCTION = -1
# The last three follow from the others: the centre and the slope that the unit acts with, and the
# distance between the data there.
SCALE, CENTRE, LOG_SLOPE, SIGN, PLACE, SLOPE, SPACING = range(8, 15)
AXIS_FIELDS = 7
# A row of `Model.functions`.
FIRST_SITE, SITES, COLUMNS, RUNGS, FIRST_RUN, LAST_RUN = range(6)
# A row of `Model.runs`.
ROW, SITE, LENGTH, FIRST_WEIGHT, ALONG_ROW = range(5)
# A row of `Model.axes`, and of `Model.warps`.
FLOOR, MIDDLE, WIDTH_OF_SCALE, SCALE_CHANCE = range(4)
WARP, KNEE_OF_WARP, CEILING, DEPTH, OFFSET, SPREAD, LOG_RUNG_CHANCE = range(7)
WARP_FIELDS = 7
# A row of `Position.settings`.
LOG_VARIANCE, USUAL_LOG_SLOPE, RUNG, LOG_PITCH = range(4)

NOISE_KNOTS = 8
HALF_RANGE = 3**0.5
"""The data span ± this on every scale of x, so that even points have unit variance."""


class Prior(NamedTuple):
    """The prior over networks, for standardised x and y. docs/prior.md explains each number."""

    # fmt: off
    kinds: tuple[float, ...] = (
        0.14, 0.09, 0.11, 0.14, 0.11, 0.13, 0.045, 0.045, 0.07, 0.05, 0.04, 0.03
    )
    # fmt: on
    one_more_unit: float = 0.9
    fewest_units: int = 0
    thrift: float = 0.3
    independence: float = 1.2
    centre: float = 2.0
    usual_log_slope: float = 0.7
    usual_log_slope_spread: float = 1.0
    log_slope_spread: float = 0.9
    unusual_slopes: float = 0.2
    unusual_log_slope: float = 1.8
    unusual_log_slope_spread: float = 1.5
    log_variance: float = 0.0
    log_variance_spread: float = 2.5
    log_gain_spread: float = 2.5
    broad_gain: float = 0.3
    most_variance: float = 12.0
    most_unseen_variance: float = 1.0
    most_jump: float = 1.5
    peak_steepness: float = 2.5
    step_steepness: float = 10.0
    bias_variance: float = 16.0
    lowest_log_frequency: float = math.log(1.5)
    pitched: float = 0.85
    pitch_spread: float = 0.1
    noise_level_spread: float = 2.0
    noise_roughness: float = 0.02


class Model(NamedTuple):
    """A problem, linearised about a reference. Sites and rows are padded to whole lanes.

    The residuals are `base` + each function's `shifts` at its rung + the runs' matrix acting on
    `slopes` × network + the parameters' columns.

    Attributes:
        functions: (functions, 6) integers.
        coordinates: (columns, scales, sites) standardised x.
        axes: (functions, columns, scales, 4).
        spacings: (functions, columns, scales, cells) the distance between data across the range.
        highest_log_frequency: (functions,) of waves.
        warps: (functions, rungs, 7).
        slopes: (rungs, sites) of each warp at the reference.
        runs, run_weights: The Jacobian, as runs of entries along rows or diagonals.
        shifts: (functions, rungs, rows).
        parameter_columns: (parameters, rows), for one standard deviation of the prior.
        parameter_priors: (parameters, 2).
        stiff_rows, stiff_variance: Constraints, and data so precise that they act as such.
        noise_rows: (rows with unknown noise, 5): the row, its place among the knots, the number
            of points and the χ² that it stands for, and its least log noise.
    """

    functions: Array
    coordinates: Array
    axes: Array
    spacings: Array
    highest_log_frequency: Array
    warps: Array
    slopes: Array
    runs: Array
    run_weights: Array
    base: Array
    shifts: Array
    parameter_columns: Array
    parameter_priors: Array
    stiff_rows: Array
    stiff_variance: Array
    noise_rows: Array


class Tape(NamedTuple):
    """The exact residuals, as operations on one vector that starts with the state.

    Attributes:
        steps: (steps, 7): operation, then start and size of the result and of two operands.
        memory: The vector, with its constants filled in.
        row_starts, columns, entries: The matrices, in compressed rows.
        results: Where each residual ends up. They can be more than the model's rows.
    """

    steps: Array
    memory: Array
    row_starts: Array
    columns: Array
    entries: Array
    results: Array


class Position(NamedTuple):
    """Where a chain is.

    Attributes:
        units: (capacity, fields): parameters, then biases, then hidden units.
        used: (1,) the number of rows in use.
        settings: (functions, 4). The pitch is the frequency that most waves are near.
        noise: (sets × knots,) log of the noise over its first guess.
        jitter: (rows,) standard normal numbers that, with the units' own, set the output weights.
    """

    units: Array
    used: Array
    settings: Array
    noise: Array
    jitter: Array


class Factor(NamedTuple):
    """The Gaussian integral over the output weights, kept up to date as units change.

    A unit keeps its slot in `Position.units`; `order` lists the slots by place in the Cholesky
    factor, and then the free slots.

    Attributes:
        outputs: (slots, sites) of each unit.
        columns: (slots, rows) its effect on the weighted residuals.
        gram: (slots, slots) products of the columns.
        products: (slots, 1 + stiff) a column's product with the target, then its stiff rows.
        lower: (places, places) Cholesky factor of the weights' precision.
        reciprocals: (places,) of its diagonal.
        solved: (places, 1 + stiff) `lower`⁻¹ `products`.
        turns: (places, 3) room for the rotations that take a unit out.
        row_weights: (rows,) from the temperature and the noise; zero for stiff rows.
        run_weights: The model's, times the warps' slopes and the weights of all but stiff rows.
    """

    order: Array
    outputs: Array
    columns: Array
    gram: Array
    products: Array
    lower: Array
    reciprocals: Array
    solved: Array
    row_weights: Array
    run_weights: Array
    target: Array
    stiff_target: Array
    stiff_lower: Array
    turns: Array


class Batch(NamedTuple):
    """Eight units of one function that are worked on at once; the last axis is theirs.

    Attributes:
        slots: Where their outputs and columns go.
        units: (fields, 8).
        overlaps: (places, 8) products with the columns in each place, and then with themselves.
        products, row, solved, stiff_lower: What each would add to the `Factor`. After the row's
            diagonal comes its reciprocal.
        squares: (sites,) room for u².
        kin: (slots,) room for one field of the function's other units.
    """

    slots: Array
    units: Array
    overlaps: Array
    products: Array
    row: Array
    solved: Array
    stiff_lower: Array
    squares: Array
    kin: Array


class Glide(NamedTuple):
    """The units that move along with a scale of y: their places, and the anchor drawn for them."""

    places: Array
    anchor: Array
    widths: Array


class Draw(NamedTuple):
    """Room to turn a position into output weights and exact residuals."""

    weights: Array
    direction: Array
    multipliers: Array
    wanted: Array
    missed: Array
    response: Array
    network: Array
    memory: Array
    probed: Array
    held: Array
    scatter: Array
    residuals: Array


class Dice(NamedTuple):
    """Random numbers of each law, how many of each are used, and then the generator's counter."""

    pools: Array
    used: Array


class Chain(NamedTuple):
    """All that the steps of one chain read and change."""

    model: Model
    prior: Prior
    tape: Tape
    position: Position
    factor: Factor
    batch: Batch
    glide: Glide
    draw: Draw
    dice: Dice


class Schedule(NamedTuple):
    """What one call of the chain does.

    Attributes:
        samples, blocks, steps: Each sample follows `blocks` blocks of `steps` steps.
        first_power, last_power: Of the likelihood.
        exact: Whether each block is accepted or rejected by the exact likelihood.
        renewal: The share of the jitter that a block redraws.
        hold_rungs: Whether the scales of y stay as they are.
        bent: Whether exact draws follow the ridge along which the parameters are loose.
        follower: The one function that follows it, if the others are loose too.
    """

    samples: int
    blocks: int
    steps: int
    first_power: float = 1.0
    last_power: float = 1.0
    exact: bool = False
    renewal: float = 1.0
    hold_rungs: bool = False
    bent: bool = False
    follower: int = NO_FUNCTION


class Record(NamedTuple):
    """What a chain writes down, a row for each sample.

    Attributes:
        probes: The entries of the state to keep in `values`.
        units: (samples × capacity, fields), filled from the top.
        scores: An estimate of the log probability of the mode that the chain is in.
    """

    probes: Array
    values: Array
    units: Array
    counts: Array
    rungs: Array
    noise: Array
    scores: Array
