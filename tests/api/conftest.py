from tests.support.fixtures import name, peer, service  # noqa: F401
