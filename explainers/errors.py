"""The errors that whydrift raises on purpose. Each message names a cause and a remedy."""


class WhydriftError(Exception):
    """Something the user can mend. The message holds no secrets and no input rows."""


class InputError(WhydriftError, ValueError):
    """A table or an argument cannot be used as given."""


class ModelError(WhydriftError, ValueError):
    """A model cannot be loaded, or cannot give the predictions that were asked for."""
