"""Usage: relay.py SECONDS PORT... Gives each of these loopback ports ten more, with that round-trip delay."""

import asyncio
import sys
from contextlib import suppress
from functools import partial


async def carry(reader, writer, delay):
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            loop.call_later(delay, writer.write, data) if delay else writer.write(data)
    loop.call_later(delay, writer.close)


async def connect(port, delay, reader, writer):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(carry(reader, far_writer, delay), carry(far_reader, writer, delay))


async def main(delay, ports):
    servers = [await asyncio.start_server(partial(connect, port, delay / 2), "127.0.0.1") for port in ports * 10]
    print(*(server.sockets[0].getsockname()[1] for server in servers), flush=True)
    await asyncio.Event().wait()


asyncio.run(main(float(sys.argv[1]), list(map(int, sys.argv[2:]))))
