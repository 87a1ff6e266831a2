"""Papers with known truth, to measure the audit as an instrument. See docs/calibration.md.

Only `runner` imports nnlv_ref. All else is NumPy and SciPy, so that a mistake in the audit cannot hide in
the papers that examine it.
"""
