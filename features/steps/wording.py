"""Step patterns: `{name}` stands for one word or number, and `"{name}"` for any quoted text."""

import re

from pytest_bdd import parsers


def words(pattern):
    quoted = re.sub(r'"\\{(\w+)\\}"', r'"(?P<\1>.*?)"', re.escape(pattern))
    return parsers.re(re.sub(r"\\{(\w+)\\}", r"(?P<\1>Claude Code|[\\w.-]+)", quoted))
