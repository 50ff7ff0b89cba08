class FakeAgentError(Exception):
    """The base of this package's errors."""


class UsageError(FakeAgentError, ValueError):
    """An option, a step or a call is wrong."""


class WaitTimeout(FakeAgentError, TimeoutError):
    """What the test waited for did not happen. The message says what came instead."""


class AgentGone(FakeAgentError):
    """The agent process is not running."""
