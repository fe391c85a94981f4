"""The routes that read a project's files."""

from starlette.routing import Route

ROUTES: list[Route] = []
