"""The results that the paper prints."""

import numpy as np

from noansatz.data.arrays import Array

HIDDEN_UNITS = {
    "gmn_2009": 3,
    "gen_2009": 2,
    "gep_tpe": 3,
    "gmp_tpe": 3,
    "gep_rosenbluth": 1,
    "gmp_rosenbluth": 1,
}

INITIAL_ALPHAS = (1e-4, 1e-3, 1e-2, 0.1, 1.0)
TABLE_1 = {
    (1e-4, 1e-3): 0.0925,
    (1e-4, 1e-2): 0.0196,
    (1e-4, 0.1): 0.8048,
    (1e-4, 1.0): 14.8847,
    (1e-3, 1e-2): 0.0748,
    (1e-3, 0.1): 0.8921,
    (1e-3, 1.0): 14.9641,
    (1e-2, 0.1): 0.8214,
    (1e-2, 1.0): 14.8965,
    (0.1, 1.0): 14.2768,
}
"""The distance between the weights of the 1-2-1 fits of G_En from two values of α₀."""

ERRORS_AT_ZERO = (1.0, 0.1, 0.01, 0.001, 0.0001)
TABLE_2 = {
    0.0: ((1.01809, 0.03258), (1.01633, 0.03097), (1.00198, 0.00947), (1.00002, 0.00075),
          (1.00000, 0.00009)),
    0.1: ((0.96920, 0.00700), (0.96893, 0.00696), (0.96709, 0.00642), (0.96650, 0.00624),
          (0.96986, 0.00599)),
    1.0: ((1.03657, 0.00792), (1.03669, 0.00797), (1.03720, 0.00815), (1.03778, 0.00813),
          (1.03575, 0.00773)),
}  # fmt: skip
"""At each Q², G_Mn/μ_n G_D and its error for each of `ERRORS_AT_ZERO`."""

# Appendix A: each unit's slope and offset, then the output weights, then the bias.
APPENDIX_WEIGHTS = {
    "gen_2009": (10.19704, 2.36812, -1.144266, -4.274101, 0.8149924, 2.985524, -0.7864434),
    "gmn_2009": (3.19646, 2.565681, 6.441526, -2.004055, -0.2972361, 3.606737, -3.135199,
                 0.299523, 1.261638, 2.64747),
    "gep_tpe": (3.930227, 0.1108384, -5.325479, -2.846154, -0.2071328, 0.8742101, 0.4283194,
                2.568322, 2.577635, -1.185632),
    "gmp_tpe": (-2.862682, -1.560675, 2.321148, 0.1283189, -0.2803566, 2.794296, 1.726774,
                0.861083, 0.4184286, -0.1526676),
}  # fmt: skip


def appendix_curve(name: str, q2: Array) -> Array:
    """The paper's own fit. It has no band: its printed covariance matrices are not symmetric."""
    weights = np.array(APPENDIX_WEIGHTS[name])
    hidden, output = np.split(weights[:-1], [2 * (len(weights) // 3)])
    return 1 / (1 + np.exp(-np.outer(q2, hidden[0::2]) - hidden[1::2])) @ output + weights[-1]
