"""Every operation, written as plainly as it can be. All of the guard's expected values come from here.

The oracle shares no code with the reference, so each checks the other. The bootstrap, being random, has no
expected value: see `resampling`.
"""
