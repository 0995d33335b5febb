"""A loopback imitation of OpenAI's chat route, which takes next to no CPU, for benchmarks of a server in front of it.

    python benchmarks/upstream.py PORT SECONDS

Each reply takes SECONDS. While the file `storm` exists in the working folder, most calls get a 429.
"""

import asyncio
import json
import random
import sys
from pathlib import Path

import uvicorn

STORM_SHARE = 0.7
REFUSAL = {"error": {"message": "Rate limit reached.", "type": "requests", "code": "rate_limit_exceeded"}}


def completion(body):
    """Return a completion that repeats the last word of the prompt's first line, so that a mix-up of replies shows."""
    word = body["messages"][-1]["content"].partition("\n")[0].split()[-1]
    message = {"role": "assistant", "content": f"The ticket is about that order. Answer: {word}"}
    choices = [{"index": index, "message": message, "finish_reason": "stop"} for index in range(body.get("n") or 1)]
    usage = {"prompt_tokens": 60, "completion_tokens": 12 * len(choices), "total_tokens": 60 + 12 * len(choices)}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": choices, "usage": usage}


async def app(scope, receive, send):
    data = b""
    while (message := await receive()).get("more_body"):
        data += message["body"]
    data += message.get("body", b"")
    if not data:
        status, reply = 200, {"object": "list", "data": []}
    elif Path("storm").exists() and random.random() < STORM_SHARE:
        status, reply = 429, REFUSAL
    else:
        await asyncio.sleep(float(sys.argv[2]))
        status, reply = 200, completion(json.loads(data))
    body = json.dumps(reply).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", str(len(body)).encode())]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), log_level="error", lifespan="off", backlog=4096)
