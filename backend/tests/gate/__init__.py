class SetupError(Exception):
    """The gate cannot run, which says nothing about any engine."""


class RowFailure(Exception):
    pass
