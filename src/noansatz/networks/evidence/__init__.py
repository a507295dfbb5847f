"""Training 1-M-1 networks with a re-estimated weight decay, eight networks at a time.

A network's weights are (slope, offset, output) for each hidden unit, and then the bias.
Only `training` and the modules of its kernels import Numba.
"""
