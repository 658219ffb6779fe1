"""An MCP server of the 2025 protocol, with no library, so it starts at once. It lists one tool a page.

Its arguments are the names of its tools. Each tool answers with its name, its input and $GREETING.
"""

import json
import os
import sys

names = sys.argv[1:] or ["echo"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def initialize(params):
    return {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": {"name": "plain", "version": "1"},
        "instructions": os.environ.get("INSTRUCTIONS", ""),
    }


def list_tools(params):
    index = int(params.get("cursor", 0))
    if "ENDLESS" in os.environ:
        return {"tools": json.loads(os.environ["ENDLESS"]), "nextCursor": str(index + 1)}
    page = {"tools": [{"name": names[index], "inputSchema": {"type": "object"}}]}
    return page | ({"nextCursor": str(index + 1)} if index + 1 < len(names) else {})


def call_tool(params):
    if params["name"] == "grow":
        names.append("sprout")
        send(method="notifications/tools/list_changed")
    text = f"{params['name']} {json.dumps(params['arguments'])} {os.environ.get('GREETING', '')}"
    return params["arguments"].get("result") or {"content": [{"type": "text", "text": text.strip()}]}


METHODS = {"initialize": initialize, "tools/list": list_tools, "tools/call": call_tool}

with open("pids", "a") as pids:  # noqa: PTH123
    print(os.getpid(), file=pids)
print("Plain server is starting...", flush=True)
print("a line for the log", file=sys.stderr, flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] in METHODS:
        send(id=request["id"], result=METHODS[request["method"]](request.get("params", {})))
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
