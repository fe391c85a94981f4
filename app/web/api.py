"""The routes that the `tripod` command uses."""

from starlette.routing import Route

ROUTES: list[Route] = []
