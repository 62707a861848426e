"""Usage: relay.py LISTEN:TARGET... A link on loopback with a round trip of 40 ms, or of $ROUND_TRIP seconds."""

import asyncio
import contextlib
import functools
import os
import sys
import time

ONE_WAY = float(os.environ.get("ROUND_TRIP", "0.040")) / 2


async def carry(reader, writer):
    queue = asyncio.Queue()

    async def deliver():
        with contextlib.suppress(OSError):
            while (packet := await queue.get())[1]:
                await asyncio.sleep(packet[0] - time.monotonic())
                writer.write(packet[1])
                await writer.drain()
        writer.close()

    delivery, data = asyncio.create_task(deliver()), b"."
    while data:
        try:
            data = await reader.read(65536)
        except OSError:
            data = b""
        queue.put_nowait((time.monotonic() + ONE_WAY, data))
    await delivery


async def connect(target, reader, writer):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", target)
    await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))


async def main():
    pairs = [map(int, pair.split(":")) for pair in sys.argv[1:]]
    servers = [
        await asyncio.start_server(functools.partial(connect, target), "127.0.0.1", listen) for listen, target in pairs
    ]
    sys.stdout.write("ready\n")
    sys.stdout.flush()
    await asyncio.gather(*(server.serve_forever() for server in servers))


asyncio.run(main())
