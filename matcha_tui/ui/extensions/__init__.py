"""The extensions modal: hooks, their trust and their workbench, MCP and language servers."""
