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
from tests.support.data import ROOT, TINY
from thinkroom.models import local_convert

PROGRAM = os.environ.get("THINKROOM_LLAMA_SERVER")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="set THINKROOM_LLAMA_SERVER to run against llama.cpp")


def write_gguf(folder, target):
    import gguf
    import ml_dtypes  # noqa: F401
    from safetensors.numpy import load_file

    config, tokenizer, chat = (json.loads((folder / name).read_text()) for name in local_convert.DESCRIPTION)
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
    out.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs, not the two halves
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        out.add_tensor(names.get_name(name, (".weight",)), tensor.astype("float16" if tensor.ndim > 1 else "float32"))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@pytest.fixture
def url(tmp_path):
    write_gguf(local_convert.fetch(TINY.removeprefix("local/"), weights=True), tmp_path / "model.gguf")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        PROGRAM,
        "-m",
        "model.gguf",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "2048",
        "-np",
        "4",
        "-t",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        for _ in range(600):
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
        process.kill()


def test_plan_run_and_overflow(url):
    questions, options = ROOT / "examples" / "questions.jsonl", {"base_url": url, "concurrency": 4, "limit": 4}
    plan = thinkroom.plan(questions, "openai/tiny", samples=3, cap=48, max_calls=3, revisions=1, **options)
    assert (plan.probes[0].failed, plan.tokens_basis, plan.probes[0].longest <= 48) == (0, "input+output", True)
    assert not any("identical" in warning or "more than its cap" in warning for warning in plan.warnings)
    assert thinkroom.run(questions, plan=plan, **options).questions == 4
    assert thinkroom.run(questions, "openai/tiny", strategy="vote:n=3,cap=20", **options).billed_tokens == 0
    rows = [{"question": "What is the capital of France?"}, {"question": "word " * 3000}]
    fact, long = thinkroom.run(
        rows, "openai/tiny,temperature=0", strategy="single:cap=40", prompt="{question}", **options
    ).answers
    assert ("Paris" in fact.answer, "pass the context" in long.error) == (True, True)
