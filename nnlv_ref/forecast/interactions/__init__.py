"""Whether series act on each other, or could each have moved so on its own.

The model integrates to log u_i = c + r_i t + sum_j A_ij (integral of u_j), so the test is a regression of
each series on the others' integrals. Their gain must beat two accounts in which no series feels another,
and the p-value is the larger of the two (an intersection-union test):

- `wandering`: each series limits itself, has a trend, a season and inputs, and noise with a memory;
- `growth_curves`: each series grows or falls towards a limit of its own.
"""

from nnlv_ref.forecast.interactions.verdict import SIGNIFICANCE, InteractionTest, judge_interactions

__all__ = ["SIGNIFICANCE", "InteractionTest", "judge_interactions"]
