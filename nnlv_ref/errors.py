"""The one error that users can cause."""


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the cause; commands exit with 2."""
