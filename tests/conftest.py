from importlib.util import find_spec

from hypothesis import settings

pytest_plugins = [name for name in ["tests.support.studio"] if find_spec(name)]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
