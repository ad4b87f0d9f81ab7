"""The errors that a user can mend. Any other exception is a bug."""


class InputError(ValueError):
    """The input is malformed or ambiguous. The message names the cause and the place."""


class LimitError(InputError):
    """The input is past a stated limit. The message names the limit and what would serve."""
