from jolli_server.methods.registry import Params, method
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace


class TelemetryParams(Params):
    pass


class Telemetry(Shape):
    enabled: bool
    events: list[str]
    """What would be sent."""
    message: str


@method("jolli/telemetry", TelemetryParams(), nudges=False)
def telemetry(workspace: Workspace, params: TelemetryParams) -> Telemetry:
    """Say what usage data is collected, which is none. It needs no repository."""
    return Telemetry(False, [], "Telemetry is off: jolli collects no usage data, and has no code that could send any.")
