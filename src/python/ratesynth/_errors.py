class Error(RuntimeError):
    """Ratings, a model or a dataset cannot be used. The message names the cause."""


class OptionError(Error, ValueError):
    """An argument is wrong, or does not suit the data. The message names it."""
