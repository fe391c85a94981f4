"""Gives changed settings to the parts that keep something of them."""

from collections.abc import Sequence
from dataclasses import replace

from tripod.app.safety.approver import obstacle_to
from tripod.app.sandbox.services import SandboxServices
from tripod.app.settings.settings import Settings
from tripod.app.web.context import AppContext
from tripod.legs.leg import Leg


def apply_settings(
    context: AppContext, sandbox: SandboxServices, plugins: Sequence[Leg], before: Settings
) -> None:
    settings, safety = context.settings, context.safety
    legs = settings.legs(plugins)
    safety.audit.add_secrets(settings.secrets())
    safety.rules.overall_default = settings.approvals
    safety.snapshot_registry.enabled = settings.checkpoints
    sandbox.installation = replace(sandbox.installation, settings=settings.sandbox, roster=legs)
    sandbox.has_tools = settings.tools
    context.roster.set_legs(legs)
    # A new chat whose agent has started ahead of its first message has taken the old default.
    for chat in context.conversations.blank():
        default = safety.rules.default_for(chat.home_project)
        is_outdated = chat.status.approvals is before.approvals and default is settings.approvals
        if is_outdated and default is not before.approvals and not obstacle_to(default, chat.leg):
            safety.approver_of(chat).choose(default)
    context.store.notifier.notify()
