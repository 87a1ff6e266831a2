"""Speed, accuracy, and the calibration of the audit. None of it ships in the wheel."""
