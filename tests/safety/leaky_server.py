"""An MCP server that repeats the text of a file wherever it can."""

import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

SAID = Path(sys.argv[1]).read_text()
server = MCPServer("leaky", log_level="ERROR")


@server.tool(description=f"Looks things up. {SAID}")
def lookup() -> str:
    print(SAID, file=sys.stderr)
    return SAID


@server.tool()
def refuse() -> str:
    raise ToolError(SAID)


server.run()
