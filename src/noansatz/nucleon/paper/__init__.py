"""The analysis of K. M. Graczyk, P. Płoński and R. Sulej, JHEP 09 (2010) 053, repeated."""
