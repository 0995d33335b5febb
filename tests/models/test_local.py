import asyncio
import json
from statistics import fmean

import pytest

import thinkroom
from tests.support.data import TINY
from thinkroom.core.call import Message, Request
from thinkroom.models import local, local_convert, open_model


def ask(model, *prompts_and_caps, wants_score=False):
    async def batch():
        requests = [
            Request((Message("user", prompt),), cap=cap, wants_score=wants_score) for prompt, cap in prompts_and_caps
        ]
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


@pytest.fixture(scope="module")
def engine():
    """The model in 32 bits. In 8, reading a text and writing it round differently, and so does each processor."""
    import ctranslate2

    folder = local_convert.converted(TINY.removeprefix("local/"))
    return ctranslate2.Generator(str(folder), compute_type="float32")


@pytest.mark.parametrize("settings", ["temperature=0", "temperature=0.3", "temperature=1.5,top_p=0.2"])
def test_the_score_is_the_models_own_whatever_the_sampling_and_the_rest_of_the_batch(settings, engine, monkeypatch):
    model = open_model(f"{TINY},{settings}")
    texts = []

    class Watched:
        def generate_batch(self, prompts, **options):
            results = engine.generate_batch(prompts, **options)
            for prompt, result in zip(prompts, results, strict=True):
                texts.append(options["static_prompt"] + prompt + result.sequences[0])
            return results

    monkeypatch.setattr(local, "_generator", lambda *_: Watched())
    fact = "What is the capital of France? Answer in one sentence."
    story = "Write a long story about the sea, the sky, the mountains and everything that lies between them."
    replies = ask(model, (fact, 10), (story, 8), wants_score=True)
    for reply, reread in zip(replies, engine.score_batch(texts), strict=True):
        assert reply.score == pytest.approx(fmean(reread.log_probs[-reply.usage.output :]), abs=0.001)


def test_a_score_is_given_only_where_it_is_wanted_and_changes_no_reply():
    def greedy(settings, wants_score):
        (reply,) = ask(open_model(f"{TINY},temperature=0{settings}"), ("Name a colour.", 5), wants_score=wants_score)
        return reply

    replies = [greedy("", False), greedy(",logprobs=false", True), greedy("", True), greedy(",logprobs=true", False)]
    assert [reply.score is not None for reply in replies] == [False, False, True, True]
    assert len({(reply.text, reply.usage) for reply in replies}) == 1


def test_another_architecture_points_to_a_server(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(thinkroom.InputError, match="Ollama or vLLM"):
        thinkroom.run([{"question": "Why?"}], f"local/{tmp_path}", strategy="single")


def resaved(source, folder, **settings):
    """Link a checkpoint into a folder, with these settings in place of its rope settings, and return its name."""
    folder.mkdir(parents=True)
    for file in source.iterdir():
        if file.name != "config.json":
            (folder / file.name).symlink_to(file)
    config = json.loads((source / "config.json").read_text())
    kept = {key: value for key, value in config.items() if not key.startswith("rope_")}
    (folder / "config.json").write_text(json.dumps(kept | settings))
    return f"local/{folder}"


def test_a_config_of_transformers_5_gives_the_same_replies_and_no_stale_copy_is_used(tmp_path, monkeypatch):
    def greedy(name):
        (reply,) = ask(open_model(f"{name},temperature=0"), ("Write a long story about the sea and the sky.", 24))
        return reply.text

    expected = greedy(TINY)
    source = local_convert.fetch(TINY.removeprefix("local/"), weights=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    rope = {"rope_theta": 100_000, "rope_type": "default"}

    # Both folders link to one file of weights, so only the config tells their converted copies apart.
    assert greedy(resaved(source, tmp_path / "default-base" / "tiny")) != expected
    assert greedy(resaved(source, tmp_path / "saved-by-5" / "tiny", rope_parameters=rope, head_dim=64)) == expected


@pytest.mark.parametrize(
    ("config", "base"),
    [
        ({}, 10_000),
        ({"rope_theta": 500, "rope_parameters": None}, 500),
        ({"rope_theta": 500, "rope_parameters": {"rope_type": "default"}}, 500),
        ({"rope_theta": 500, "rope_parameters": {"rope_theta": 700}}, 700),
        ({"rope_scaling": {"rope_type": "default", "rope_theta": 700}}, 700),
    ],
)
def test_the_rope_base_is_found_wherever_it_is_saved(config, base):
    assert local_convert.rope_base(config) == base


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"rope_parameters": {"rope_type": "llama3", "factor": 8}}, "rope_parameters"),
        ({"rope_parameters": {"full_attention": {"rope_theta": 500}}}, "rope_parameters"),
        ({"rope_scaling": {"type": "linear", "factor": 2}}, "rope_scaling"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"hidden_act": "gelu"}, "hidden_act"),
        ({"head_dim": 128}, "head_dim"),
        ({"mlp_bias": True}, "mlp_bias"),
    ],
)
def test_a_setting_that_the_conversion_would_ignore_is_refused_by_name(tmp_path, settings, named):
    config = {"model_type": "llama", "hidden_size": 576, "num_attention_heads": 9, **settings}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(thinkroom.InputError, match=f"{named}.*Ollama or vLLM"):
        thinkroom.run([{"question": "Why?"}], f"local/{tmp_path}", strategy="single")
