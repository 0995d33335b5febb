"""Simulated models on the tasks that teams run. Each draws its luck from the question and the sample's number."""

import json
import random
import re
import sqlite3

import thinkroom

QUEUES = ["lost_parcel", "billing", "2 day shipping", "2 factor auth", "C++", "C#"]
SPELLINGS = {"lost_parcel": "Lost parcel", "billing": "**Billing**."}


def graded(reply, gold, **keywords):
    """Return the answer of a run in which the model gives one reply. `row` adds to the question's row."""
    row = {"question": "Which?", "answer": gold, **keywords.pop("row", {})}
    return thinkroom.run([row], lambda prompt: reply, strategy="single", ledger=None, **keywords).answers[0]


def voted(replies, gold, **keywords):
    """Return the answer of a vote among these replies."""
    row = {"question": "Which?", "answer": gold, "texts": replies}
    return thinkroom.run([row], strategy=f"vote:n={len(replies)}", ledger=None, **keywords).answers[0]


def _number_in(messages):
    return int(re.search(r"#(\d+)", json.dumps(messages))[1])


def _luck(messages, sample):
    """Return the question's number, how often the model gets it right, and a generator for this call."""
    number = _number_in(messages)
    return number, random.Random(number).choice([0.45, 0.7, 0.95]), random.Random(f"{messages} {sample}")


def _said(text, **more):
    return {"text": text, "input_tokens": 50, "output_tokens": 20, **more}


def tickets(count):
    system = {"role": "system", "content": "Name the queue."}
    return [
        {
            "ticket_id": f"T{n}",
            "messages": [system, {"role": "user", "content": f"Ticket #{n}"}],
            "label": QUEUES[n % 6],
        }
        for n in range(count)
    ]


def router(messages, sample):
    number, skill, luck = _luck(messages, sample)
    queue = QUEUES[number % 6 if luck.random() < skill else (number + luck.randint(1, 5)) % 6]
    return _said(SPELLINGS.get(queue, queue))


def invoice(number):
    return {"vendor": f"Shop {number}", "total": number + 0.5, "paid": number % 2 == 0, "address": {"city": "Oslo"}}


def invoices(count):
    return [{"question": f"Invoice #{n}", "answer": invoice(n)} for n in range(count)]


def extractor(messages, sample):
    number, skill, luck = _luck(messages, sample)
    mistakes = {"vendor": f"Shop {luck.random()}", "total": luck.randint(1, 3), "paid": number % 2 == 1}
    found = invoice(number) | {key: value for key, value in mistakes.items() if luck.random() > (1 + skill) / 2}
    shuffled = dict(luck.sample(list(found.items()), len(found)))
    return _said(f"Here are the 4 fields:\n```json\n{json.dumps(shuffled, indent=luck.choice([None, 2]))}\n```")


TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "track",
            "description": "Find where an order is.",
            "parameters": {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]},
        },
    }
]


def requests_for_tools(count):
    def row(n):
        call = {"id": "c", "type": "function", "function": {"name": "track", "arguments": json.dumps({"order": n})}}
        asked = {"role": "user", "content": f"Where is order #{n}?"}
        return {"messages": [asked, {"role": "assistant", "tool_calls": [call], "weight": 1}], "tools": TOOLS}

    return list(map(row, range(count)))


def tool_user(messages, sample, tools):
    number, skill, luck = _luck(messages, sample)
    order = number if luck.random() < skill else -luck.randint(1, 4)
    return _said(None, tool_calls=[{"name": tools[0]["function"]["name"], "arguments": {"order": order}}])


def sql_questions(count):
    return [
        {"question": f"Count the rows past #{n}", "answer": f"SELECT COUNT(*) FROM t WHERE x > {n}"}
        for n in range(count)
    ]


def sql_writer(messages, sample):
    number, skill, luck = _luck(messages, sample)
    right = [f"x > {number}", f"x >= {number + 1}", f"NOT x <= {number}", f"{number} < x"]
    wrong = [f"x >= {number}", f"x < {number}", f"y > {number}"]
    return _said(
        f"Filter first.\nAnswer: SELECT COUNT(x) FROM t WHERE {luck.choice(right if luck.random() < skill else wrong)}"
    )


def sql_grader():
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.execute("CREATE TABLE t (x)")
    database.executemany("INSERT INTO t VALUES (?)", [(x,) for x in range(1000)])

    def rows(query):
        try:
            return database.execute(query).fetchall()
        except sqlite3.Error:
            return None

    return thinkroom.Grader(key=rows)


def articles(count):
    return [{"question": f"Summarise article #{n}"} for n in range(count)]


def summariser(messages, sample):
    _, skill, luck = _luck(messages, sample)
    facts = sum(luck.random() < skill for _ in range(4))
    return _said(f"It has {facts} of the facts, in wording {luck.random()}. There is no more to say.")


def fact_counter(prompt):
    facts = [int(count) for count in re.findall(r"It has (\d) of the facts", prompt)]
    if len(facts) == 2:
        return _said(f"Better: {'tie' if facts[0] == facts[1] else 'A' if facts[0] > facts[1] else 'B'}")
    return _said(f"{facts[0]} of 4 facts are there.\nScore: {facts[0] / 4}")
