"""The errors that users meet."""


class InputError(ValueError):
    """A mistake in a file, a model or an option. Its message names the cause and the fix."""


class DriftError(RuntimeError):
    """An export's scores differ from those of the model it was made from."""
