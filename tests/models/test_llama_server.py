"""The main job against a real llama.cpp server. Set THINKROOM_LLAMA_SERVER to its `llama-server` to run it."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import pytest

import thinkroom
from tests.support.data import read_rows
from tests.support.tasks import requests_for_tools
from thinkroom.models import local_convert

PROGRAM = os.environ.get("THINKROOM_LLAMA_SERVER")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="set THINKROOM_LLAMA_SERVER to run against llama.cpp")
MODEL = os.environ.get("THINKROOM_LLAMA_MODEL", "local/HuggingFaceTB/SmolLM2-360M-Instruct")
TEMPLATE = """\
{%- if tools %}<|im_start|>system
Reply with a call of one of these tools:
{% for tool in tools %}- {{ tool.function.name }}: {{ tool.function.description }}
{% endfor %}<|im_end|>
{% for tool in tools %}<|im_start|>user
{{ tool.function.description }} It is number 1.<|im_end|>
<|im_start|>assistant
<tool_call>{"name": "{{ tool.function.name }}", "arguments": {"order": 1}}</tool_call><|im_end|>
{% endfor %}
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] -%}
<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{%- endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
"""SmolLM2's own template has no place for tools, and so small a model calls them only after an example."""


def write_gguf(folder, target):
    import gguf
    import ml_dtypes  # noqa: F401
    from safetensors.numpy import load_file

    config, tokenizer, _ = (json.loads((folder / name).read_text()) for name in local_convert.DESCRIPTION)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(target, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    words, special = local_convert.vocabulary(folder, config), {token["id"] for token in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(words)
    out.add_token_types([3 if index in special else 1 for index in range(len(words))])
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(TEMPLATE)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs, not the two halves
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim > 1 else gguf.GGMLQuantizationType.F32
        out.add_tensor(
            names.get_name(name, (".weight",)), gguf.quantize(tensor.astype("float32"), kind), raw_dtype=kind
        )
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    write_gguf(local_convert.fetch(MODEL.removeprefix("local/"), weights=True), folder / "model.gguf")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [PROGRAM, *f"-m model.gguf --host 127.0.0.1 --port {port} -c 2048 -np 4 -t 1".split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        for _ in range(600):
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
        process.kill()


def test_plan_run_and_overflow(url):
    capitals = {"France": "Paris", "Italy": "Rome", "Spain": "Madrid", "Japan": "Tokyo"}
    questions = [{"question": f"Name the capital of {land}.", "answer": city} for land, city in capitals.items()]
    options = {"base_url": url, "concurrency": 4, "prompt": "{question}", "grader": "label"}
    plan = thinkroom.plan(questions, "openai/tiny", samples=3, cap=48, max_calls=3, revisions=1, **options)
    assert (plan.probes[0].failed, plan.tokens_basis, plan.probes[0].longest <= 48) == (0, "input+output", True)
    assert not any("identical" in warning or "more than its cap" in warning for warning in plan.warnings)
    assert thinkroom.run(questions, plan=plan, **options).questions == 4
    assert thinkroom.run(questions, "openai/tiny", strategy="vote:n=3,cap=20", **options).billed_tokens == 0
    rows = [{"question": "Name the capital of Spain."}, {"question": "word " * 3000}]
    cold = "openai/tiny,temperature=0"
    fact, long = thinkroom.run(rows, cold, strategy="single:cap=40", prompt="{question}", base_url=url).answers
    assert ("Madrid" in fact.answer, "pass the context" in long.error) == (True, True)


def test_a_schema_is_enforced_and_its_fields_vote(url):
    properties = {"city": {"enum": ["Oslo", "Lima"]}, "paid": {"type": "boolean"}}
    schema = {"type": "object", "properties": properties, "required": ["city", "paid"], "additionalProperties": False}
    rows = [{"question": f"Invoice {n} from Oslo is paid.", "answer": {"city": "Oslo", "paid": True}} for n in range(4)]
    options = {"base_url": url, "concurrency": 4}
    plan = thinkroom.plan(rows, "openai/tiny", schema=schema, strategies=["vote:n=3,cap=60"], samples=3, **options)
    run = thinkroom.run(rows, plan=plan, **options)
    assert (run.outcomes.unparsed, set(run.fields), run.billed_calls) == (0, {"city", "paid"}, 0)
    assert run.outcomes.right + run.outcomes.wrong == 4


def test_a_tool_is_called_and_its_result_is_read(url):
    rows = [row | {"tool_choice": "required", "parallel_tool_calls": False} for row in requests_for_tools(6)]
    options = {"base_url": url, "concurrency": 4}
    run = thinkroom.run(rows, "openai/tiny", strategy="vote:n=3,cap=80", **options)
    thinkroom.ledger(calls="calls.jsonl")
    assert any(call["tool_calls"] for call in read_rows("calls.jsonl"))
    assert run.fields["name"] > 0

    result = {"role": "tool", "tool_call_id": "c", "content": "Order 0 is in Oslo."}
    follow_up = {"messages": [*rows[0]["messages"], result], "tools": rows[0]["tools"]}
    (answer,) = thinkroom.run([follow_up], "openai/tiny", strategy="single:cap=40", **options).answers
    assert (answer.error, answer.output_tokens > 0) == (None, True)
