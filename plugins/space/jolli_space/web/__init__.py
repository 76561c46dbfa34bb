"""Everything that speaks HTTP: pages, the API, the model proxy and MCP."""
