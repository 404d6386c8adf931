"""Why a graph could not be had. Each kind has its own fallback."""

from beckmann_agent.errors import BeckmannError


class GraphMissingError(BeckmannError):
    """The graph that was named is not there."""


class GraphLoadError(BeckmannError):
    """The graph is there, but cannot be fetched or understood."""


class GraphRateLimitedError(BeckmannError):
    """The graph's server asks us to come back after `retry_after` seconds."""

    def __init__(self, cause: str, remedy: str = "", *, retry_after: float = 60.0) -> None:
        super().__init__(cause, remedy)
        self.retry_after = retry_after
