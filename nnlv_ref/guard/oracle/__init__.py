"""Every operation, written as plainly as it can be. All of the guard's expected values come from here.

The oracle shares no code with the reference, so each checks the other. The bootstrap, being random, has no
expected value: see `resampling`.
"""

from typing import Any

from nnlv_ref.guard.oracle import methods, operations

Implementation = dict[str, Any]  # the oracle's functions and constants, by name
ORACLE: Implementation = vars(operations) | vars(methods)
