"""The one error that users can cause."""


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the cause; commands exit with 2."""


def require_one_of(name: str, value: object, *choices: str) -> None:
    """Refuse a misspelt option, which would otherwise pass for another."""
    if value not in choices:
        raise InputError(f"{name} must be one of {choices}, not {value!r}")
