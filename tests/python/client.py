"""Uses Salver through the official Python client, and prints what it saw as JSON.

Arguments: the client's mode ("auto" or "legacy"), and a target as in tests/support/mcp.ts.
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import PromptReference


async def use(client: Client) -> dict[str, object]:
    order = await client.call_tool("get_order", {"orderNo": "SO20261027001"})
    missing = await client.call_tool("get_order", {"orderNo": "SO0"})
    runbook = await client.read_resource("ops://runbook/order")
    prompt = await client.get_prompt("refund-review", {"orderNo": "SO20261027001"})
    completed = await client.complete(
        PromptReference(type="ref/prompt", name="refund-review"), {"name": "orderNo", "value": "SO20261027004"}
    )
    return {
        "revision": client.protocol_version,
        "tools": [tool.name for tool in (await client.list_tools()).tools],
        "order": order.content[0].text,
        "missingIsError": missing.is_error,
        "runbookType": runbook.contents[0].mime_type,
        "prompt": prompt.messages[0].content.text,
        "completed": completed.completion.values,
    }


async def main(mode: str, target: dict) -> None:
    headers = {"Authorization": f"Bearer {target.get('token')}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        if "url" in target:
            transport = streamable_http_client(target["url"], http_client=http)
        else:
            transport = StdioServerParameters(**target)
        async with Client(transport, mode=mode) as client:
            print(json.dumps(await use(client)))


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
