"""Sends its first argument to the command in the others, and prints the size of each read of the answer."""

import asyncio
import sys
from asyncio.subprocess import PIPE


async def main() -> None:
    agent = await asyncio.create_subprocess_exec(*sys.argv[2:], stdin=PIPE, stdout=PIPE)
    assert agent.stdin and agent.stdout
    agent.stdin.write(sys.argv[1].encode())
    while chunk := await agent.stdout.read(65536):
        print(len(chunk))
    await agent.wait()


asyncio.run(main())
