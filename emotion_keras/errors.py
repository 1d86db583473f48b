"""The error that users can mend."""


class InputError(ValueError):
    """A mistake in a file, a model or an option. Its message names the cause and the fix."""
