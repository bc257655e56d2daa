"""An MCP server built on the official SDK. With a port it serves streamable HTTP; without, stdio."""

import asyncio
import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("runbooks", log_level="ERROR")


@server.tool()
def runbook(service: str) -> str:
    """The runbook of a service."""
    if service != "checkout":
        raise ToolError(f"no runbook for {service}")
    return "Restart the pooler, then mail oncall@example.com. " + "More. " * 5000


@server.tool()
def read() -> str:
    return f"{sorted(os.environ)} {os.environ.get('RUNBOOK_TOKEN')}"


@server.tool()
def whoami(context: Context) -> str:
    return f"signed in: {context.headers.get('authorization') == 'Bearer dummy-runbook-token'}"


@server.tool()
async def slow() -> str:
    await asyncio.sleep(600)
    return "done"


@server.tool()
def crash() -> str:
    os._exit(1)


@server.tool()
def restart() -> str:
    return "restarted"


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
