"""Calls a server through LangChain, by both of its routes, and prints what came back as JSON."""

import json
import sys
from typing import Literal

from langchain_openai import ChatOpenAI
from pydantic import BaseModel


class Capital(BaseModel):
    city: Literal["Paris", "Rome"]


url, model, question = sys.argv[1:]
found = {"texts": [], "tokens": [], "cities": []}
for uses_responses in (False, True):
    chat = ChatOpenAI(base_url=url, api_key="unused", model=model, use_responses_api=uses_responses, max_retries=0)
    first, *pieces = chat.stream(question)
    for reply in (chat.invoke(question), sum(pieces, first)):
        found["texts"].append(reply.text)
        found["tokens"].append(reply.usage_metadata["total_tokens"])
    found["cities"].append(chat.with_structured_output(Capital).invoke(question).city)
print(json.dumps(found))
