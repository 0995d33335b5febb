import asyncio
import json

import pytest

import thinkroom
from tests.support.data import TINY
from thinkroom.core.call import Message, Request
from thinkroom.models import open_model


def ask(model, *prompts_and_caps):
    async def batch():
        requests = [Request((Message("user", prompt),), cap=cap) for prompt, cap in prompts_and_caps]
        return await asyncio.gather(*map(model.complete, requests))

    return asyncio.run(batch())


def test_one_batch_holds_prompts_of_different_lengths_and_caps():
    model = open_model(f"{TINY},temperature=0")
    story = "Write a long story about the sea, the sky, the mountains and everything that lies between them."
    fact, short, long = ask(model, ("What is the capital of France?", 60), (story, 3), (story + " Go on.", 12))
    assert "Paris" in fact.text
    assert [(reply.finish, reply.usage.output) for reply in (short, long)] == [("length", 3), ("length", 12)]
    assert short.usage.input == model.count_prompt([Message("user", story)])


def test_samples_differ():
    assert len({reply.text for reply in ask(open_model(TINY), *[("Tell me a story.", 12)] * 6)}) > 1


def test_another_architecture_points_to_a_server(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(thinkroom.InputError, match="Ollama or vLLM"):
        thinkroom.run([{"question": "Why?"}], f"local/{tmp_path}", strategy="single")
