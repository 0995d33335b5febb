"""CPU and connections for each answer of an application, against a server on loopback that replies at once."""

import asyncio
import multiprocessing
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import thinkroom

ANSWERS = 1000
THREADS = 8


def serve(pipe):
    """Run the tests' server in a process of its own, so that its CPU is not counted."""
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.support.server import Server

    server = Server()
    pipe.send(server.url)
    while pipe.recv():
        server.asked.clear()
        pipe.send(server.connections)


def one_by_one(answer, questions):
    for question in questions:
        answer(question)


def from_threads(answer, questions):
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(answer, questions))


def from_a_loop(aanswer, questions):
    async def worker(own):
        for question in own:
            await aanswer(question)

    async def main():
        await asyncio.gather(*(worker(questions[start::THREADS]) for start in range(THREADS)))

    asyncio.run(main())


def main():
    pipe, servers_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(servers_end,), daemon=True).start()
    model = f"openai/m,base_url={pipe.recv()}"
    plan = thinkroom.plan([{"question": "1 + 0?", "answer": 1}], model, strategies=["single"], ledger=None)
    questions = [f"What is {number} + 1?" for number in range(ANSWERS)]

    def connections():
        pipe.send(True)
        return pipe.recv()

    with thinkroom.Client(plan) as client:
        for name, user in (("Plan", plan), ("Client", client)):
            user.answer("To warm up.")
            for way, method in ((one_by_one, user.answer), (from_threads, user.answer), (from_a_loop, user.aanswer)):
                opened, started = connections(), time.process_time()
                way(method, questions)
                milliseconds = 1000 * (time.process_time() - started) / ANSWERS
                print(f"{name}, {way.__name__}: {milliseconds:.1f} ms, {connections() - opened} new connections")


if __name__ == "__main__":
    main()
