"""What a fake takes straight from its agent's traces: the handshake, the commands and the options."""

from features.support.traces import read_trace


class Recording:
    def __init__(self, leg_id):
        frames = [line["frame"] for line in read_trace(leg_id, "options") if line["from"] == "agent"]
        results = [frame["result"] for frame in frames if "result" in frame]
        updates = [frame["params"]["update"] for frame in frames if frame.get("method") == "session/update"]
        self.greeting, self.opening = results[:2]
        self.commands = next(
            update["availableCommands"] for update in updates if "availableCommands" in update
        )
        self.defaults = _values(self.opening["configOptions"])
        self._options_by_model = {
            _values(result["configOptions"])["model"]: result["configOptions"]
            for result in results
            if "configOptions" in result
        }

    def options(self, chosen):
        """Each model has options of its own, and a choice that it lacks gives way to the recorded one."""
        offered = self._options_by_model.get(chosen["model"], self.opening["configOptions"])
        return [
            option | {"currentValue": chosen[option["id"]]}
            if _allows(option, chosen[option["id"]])
            else option
            for option in offered
        ]

    def accepts(self, chosen, option_id, value):
        return any(option["id"] == option_id and _allows(option, value) for option in self.options(chosen))


def _values(options):
    return {option["id"]: option["currentValue"] for option in options}


def _allows(option, value):
    return any(choice["value"] == value for choice in option["options"])
