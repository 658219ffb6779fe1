"""An MCP server on the official SDK. Run it with no arguments for stdio, or with `http|sse FILE [TOKEN]`.

Over HTTP it listens on the port in FILE if that exists, else on a free one, which it writes there.
"""

import os
import socket
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

server = MCPServer("shop", log_level="CRITICAL")


@server.tool()
async def add(a: int, b: int, context: Context) -> int:
    """Add two numbers."""
    await context.report_progress(1, 2, "Adding")
    return a + b


@server.tool()
def refuse() -> str:
    raise ToolError("The till is closed.")


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG", format="png")


@server.tool()
def flood() -> str:
    return "a line of output\n" * 100_000


@server.tool()
async def wait() -> str:
    Path("waiting").touch()
    try:
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="sprout")
    await context.notify_tools_changed()
    return "grown"


@server.tool()
def die() -> str:
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(7)


def serve_http(transport, port_file, token=""):
    app = server.sse_app() if transport == "sse" else server.streamable_http_app()

    async def guarded(scope, receive, send):
        if (
            token
            and scope["type"] == "http"
            and (b"authorization", f"Bearer {token}".encode()) not in scope["headers"]
        ):
            await Response(status_code=401)(scope, receive, send)
        else:
            await app(scope, receive, send)

    port_file = Path(port_file)
    listener = socket.create_server(("127.0.0.1", int(port_file.read_text()) if port_file.exists() else 0))
    port_file.write_text(str(listener.getsockname()[1]))
    print("listening", flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])


if __name__ == "__main__":
    serve_http(*sys.argv[1:]) if sys.argv[1:] else server.run()
