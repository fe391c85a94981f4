# pytest-bdd finds a step only in a conftest's own namespace.
from features.steps.accessibility import *  # noqa: F403
from features.steps.agents import *  # noqa: F403
from features.steps.attaching import *  # noqa: F403
from features.steps.attention import *  # noqa: F403
from features.steps.chat import *  # noqa: F403
from features.steps.connection import *  # noqa: F403
from features.steps.files import *  # noqa: F403
from features.steps.finding import *  # noqa: F403
from features.steps.history import *  # noqa: F403
from features.steps.keys import *  # noqa: F403
from features.steps.mcp import *  # noqa: F403
from features.steps.page import *  # noqa: F403
from features.steps.reading import *  # noqa: F403
from features.steps.scrolling import *  # noqa: F403
from features.steps.server import *  # noqa: F403
from features.steps.shell import *  # noqa: F403
from features.steps.writing import *  # noqa: F403
