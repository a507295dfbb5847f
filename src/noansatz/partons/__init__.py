"""Parton distributions of the proton, from data and FK tables."""

from noansatz.partons.basis import EVOLUTION, FLAVOURS, flavour_weights
from noansatz.partons.commondata import read_commondata
from noansatz.partons.datasets import DataSet, chi2, covariance, data_set, with_theory_covariance
from noansatz.partons.evolution import make_table
from noansatz.partons.fitting import fit
from noansatz.partons.lhapdf import LhapdfSet, read_lhapdf
from noansatz.partons.methods import replicas
from noansatz.partons.model import curve
from noansatz.partons.result import PartonFit, load
from noansatz.partons.table_files import read_arrays, read_table
from noansatz.partons.tables import Table, table
from noansatz.partons.theory import Theory

__all__ = [
    "EVOLUTION",
    "FLAVOURS",
    "DataSet",
    "LhapdfSet",
    "PartonFit",
    "Table",
    "Theory",
    "chi2",
    "covariance",
    "curve",
    "data_set",
    "fit",
    "flavour_weights",
    "load",
    "make_table",
    "read_arrays",
    "read_commondata",
    "read_lhapdf",
    "read_table",
    "replicas",
    "table",
    "with_theory_covariance",
]
