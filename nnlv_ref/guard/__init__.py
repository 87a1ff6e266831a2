"""The guard: cases -> another implementation's answers -> verdicts -> the mistake that explains them.

`run.check` is the way in, and `testing.conformance` wraps it for pytest. See docs/guard.md.
"""

# What the command line shows without loading the rest.
RTOL = 1e-4  # simulate's bar: odeint and deSolve pass at their defaults, and solve_ivp does not
TIMEOUT = 20.0  # seconds that an implementation may take over its next answer
PRECISIONS = ("double", "single")
RESTRICTIONS = ("two-species", "predator-prey", "competition", "even-times")
