"""The routes with which a browser starts and stops its push notifications."""

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from tripod.app.push.subscriptions import Subscription
from tripod.app.web.context import context_of
from tripod.app.web.inputs import form_of, text_in


async def key(request: Request) -> Response:
    return PlainTextResponse(await context_of(request).push.public_key())


async def subscribe(request: Request) -> Response:
    form = await form_of(request)
    subscription = Subscription(text_in(form, "endpoint"), text_in(form, "p256dh"), text_in(form, "auth"))
    await context_of(request).push.subscribe(subscription)
    return Response(status_code=204)


async def unsubscribe(request: Request) -> Response:
    await context_of(request).push.unsubscribe(await _endpoint(request))
    return Response(status_code=204)


async def status(request: Request) -> Response:
    return JSONResponse({"subscribed": context_of(request).push.has(await _endpoint(request))})


async def send_test(request: Request) -> Response:
    await context_of(request).push.send_test(await _endpoint(request))
    return Response(status_code=204)


async def note_use(request: Request) -> Response:
    context_of(request).push.note_use(request.path_params["id"])
    return Response(status_code=204)


async def _endpoint(request: Request) -> str:
    return text_in(await form_of(request), "endpoint")


ROUTES = [
    Route("/push/key", key, methods=["POST"]),
    Route("/push/subscribe", subscribe, methods=["POST"]),
    Route("/push/unsubscribe", unsubscribe, methods=["POST"]),
    Route("/push/status", status, methods=["POST"]),
    Route("/push/test", send_test, methods=["POST"]),
    Route("/c/{id}/present", note_use, methods=["POST"]),
]
