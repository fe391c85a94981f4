"""What the routes that act on a branch have in common."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tripod.app.agent.actors import Actor
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.pushing import Rejected
from tripod.app.branches.record import BranchRecord
from tripod.app.branches.service import Branches
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.web.actors import actor_of
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of
from tripod.app.web.render.templates import render

Endpoint = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class Action:
    branches: Branches
    conversation: Conversation
    checkout: Checkout
    form: dict[str, str]
    actor: Actor

    @property
    def record(self) -> BranchRecord:
        return self.branches.records.require(self.conversation)

    def text(self, name: str) -> str:
        return self.form.get(name, "").replace("\r\n", "\n").strip()

    async def tell(self, text: str, *, agent_too: bool = False) -> None:
        self.conversation.notify(Notice(text))
        if agent_too:
            self.conversation.add_context(f"{text} Read files again before you rely on them.")
        await self.conversation.save()


def dialog(conversation: Conversation, template: str, /, **values: object) -> Response:
    here = f"/c/{conversation.id}"
    return HTMLResponse(render(f"branches/{template}.html", chat=conversation.summary, here=here, **values))


def changing(act: Callable[[Action], Awaitable[Response | None]], *, runs_hooks: bool = True) -> Endpoint:
    """An endpoint that has the checkout to itself, and finishes even if the page goes away."""

    async def endpoint(request: Request) -> Response:
        branches, conversation = context_of(request).branches, await conversation_of(request)
        form, actor = await form_of(request), await actor_of(request)

        async def work() -> Response | None:
            async with branches.changing(conversation) as checkout:
                if runs_hooks:
                    await branches.commands.require_trusted_hooks(conversation)
                try:
                    return await act(Action(branches, conversation, checkout, form, actor))
                except Rejected as rejected:
                    return dialog(conversation, "rejected", rejected=rejected)

        return await branches.finish(work()) or Response(status_code=204)

    return endpoint
