"""Online learning of non-stationary sequences (Monteleoni and Jaakkola, NIPS 2003)."""

from wifiadapt.learning.grid import optimal_alphas
from wifiadapt.learning.learners import FixedShare, LearnAlpha, StaticExpert

__all__ = ["FixedShare", "LearnAlpha", "StaticExpert", "optimal_alphas"]
