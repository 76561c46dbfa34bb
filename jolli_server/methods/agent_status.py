from jolli_server.features import agent_status as feature
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


@method("jolli/agentStatus", Params())
def agent_status(workspace: Workspace, params: Params) -> feature.AgentStatus:
    """The gist of `jolli/status`, for the MCP tool `status`."""
    return feature.agent_status(workspace)
