"""What every part of the benchmarks needs."""

HOST = "127.0.0.1"


class BenchError(Exception):
    """The run cannot go on, for a reason that the message gives in full."""
