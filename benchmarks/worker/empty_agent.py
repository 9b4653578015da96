"""A Faust agent that does nothing. Prints its CPU seconds for each of COUNT messages.

Usage: python -m benchmarks.worker.empty_agent BOOTSTRAP TOPIC COUNT DATADIR
"""

import asyncio
import os
import sys
import time

import faust


async def main(bootstrap: str, topic: str, count: str, data: str) -> None:
    app = faust.App(
        f"{topic}.empty",
        broker=f"kafka://{bootstrap}",
        datadir=data,
        topic_disable_leader=True,
        web_enabled=False,
    )
    # Faust drops a few messages as it starts, so the last ones are not waited for.
    most = int(count) * 99 // 100

    async def agent(stream: faust.StreamT[bytes]) -> None:
        seen, began = 0, 0.0
        async for _ in stream:
            seen += 1
            if seen == 1:
                began = time.process_time()
            elif seen > most:
                print((time.process_time() - began) / most, flush=True)
                os._exit(0)

    app.agent(app.topic(topic, value_serializer="raw"))(agent)
    await app.start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
