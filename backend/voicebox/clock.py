from datetime import UTC, datetime


def now() -> str:
    """UTC without a zone, as clients expect. It also sorts as text."""
    return datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
