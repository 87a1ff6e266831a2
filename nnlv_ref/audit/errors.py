"""Why a claim stops short of a verdict."""

from nnlv_ref.support.errors import InputError


class NotCheckableError(Exception):
    """Something that the claim needs is missing, or does not exist."""


class AwaitedFileError(NotCheckableError):
    """A file that the user has still to obtain."""


class MissingRowsError(InputError):
    """A window that these data do not have."""
