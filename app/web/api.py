"""The routes that the `tripod` command uses."""

from starlette.routing import Route

from tripod.app.web import exports

ROUTES: list[Route] = [*exports.ROUTES]
