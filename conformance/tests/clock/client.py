"""A one-shot client that waits for the idle signal after a busy error, and retries once.

GIVE_UP is how many seconds it waits, or `never`. With SPINNER it draws one meanwhile. With SERVER, which is the path of
a socket, it asks there before it reports an error.
"""

import asyncio
import json
import os
import sys


async def spin():
    while True:
        print("\r|", end="", file=sys.stderr, flush=True)
        await asyncio.sleep(0.08)


async def main(agent_path, text):
    agent = await asyncio.create_subprocess_exec(agent_path, stdin=-1, stdout=-1)
    responses, idle, ids = asyncio.Queue(), asyncio.Event(), iter(range(100))

    def send(**message):
        agent.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def call(method, **params):
        send(id=next(ids), method=method, params=params)
        return await responses.get()

    async def read():
        async for line in agent.stdout:
            frame = json.loads(line)
            update = frame.get("params", {}).get("update", {})
            if "method" not in frame:
                responses.put_nowait(frame)
            elif "id" in frame:
                send(id=frame["id"], error={"code": -32601, "message": "Method not found"})
            elif update.get("sessionUpdate") == "session_info_update":
                idle.set()
            elif update.get("sessionUpdate") == "agent_message_chunk":
                print(update["content"]["text"], flush=True)

    tasks = [asyncio.create_task(read())]
    if "SPINNER" in os.environ:
        tasks.append(asyncio.create_task(spin()))
    info = {"name": "python", "version": "1"}
    await call("initialize", protocolVersion=1, clientCapabilities={}, clientInfo=info)
    session = (await call("session/new", cwd=os.getcwd(), mcpServers=[]))["result"]["sessionId"]
    params = {"sessionId": session, "prompt": [{"type": "text", "text": text}]}
    response = await call("session/prompt", **params)
    if "error" in response and "SERVER" in os.environ:
        answers, _writer = await asyncio.open_unix_connection(os.environ["SERVER"])
        await answers.read()
    elif "error" in response:
        limit = None if os.environ["GIVE_UP"] == "never" else float(os.environ["GIVE_UP"])
        done, _ = await asyncio.wait([asyncio.create_task(idle.wait())], timeout=limit)
        if done:
            response = await call("session/prompt", **params)
    if "error" in response:
        print("error:", response["error"]["message"], file=sys.stderr, flush=True)
    os._exit(int("error" in response))


asyncio.run(main(*sys.argv[1:]))
