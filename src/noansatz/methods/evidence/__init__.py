"""The evidence method of Graczyk, Płoński and Sulej, JHEP 09 (2010) 053."""

from noansatz.methods.evidence.options import Evidence

__all__ = ["Evidence"]
