"""The routes that the `tripod` command uses."""

from starlette.routing import Route

from tripod.app.web import asking, exports, lifetime, stopping

ROUTES: list[Route] = [
    Route("/api/ask", asking.ask, methods=["POST"]),
    Route("/api/branches", asking.make_branch, methods=["POST"]),
    Route("/api/stay", lifetime.keep_running, methods=["POST"]),
    *exports.ROUTES,
    *stopping.ROUTES,
]
