"""Fetch a Llama-family checkpoint and convert it to CTranslate2's int8 format, without PyTorch."""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from thinkroom.core.errors import InputError, ThinkroomError

DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")


def fetch(name: str, weights: bool) -> Path:
    """The folder of a model that is on disk or on the Hugging Face hub. What is cached needs no network."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    patterns = [*DESCRIPTION, "chat_template.jinja", *(["model*.safetensors"] if weights else [])]
    problem: Exception | None = None
    for offline in (True, False):
        try:
            folder = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=offline))
        except Exception as error:  # the hub's client raises its own errors, its HTTP library's and OSError
            problem = error
            continue
        if not offline or ((folder / "tokenizer.json").exists() and (not weights or any(folder.glob("*.safetensors")))):
            return folder
    raise ThinkroomError(
        f"Could not download {name} ({type(problem).__name__}). Check the name and the network, or give a folder."
    )


def read_config(folder: Path, name: str) -> dict[str, Any]:
    try:
        config: dict[str, Any] = json.loads((folder / "config.json").read_text("utf-8"))
    except (OSError, ValueError):
        raise InputError(
            f"local/{name} has no readable config.json. Name a Hugging Face model or its folder."
        ) from None
    plain = not any(config.get(key) for key in ("rope_scaling", "attention_bias", "mlp_bias", "quantization_config"))
    if config.get("model_type") != "llama" or not plain:
        raise InputError(
            f"local/ runs plain Llama checkpoints such as SmolLM2, and {name} is not one. "
            "Serve it with Ollama or vLLM, and pass --base-url."
        )
    return config


def converted(name: str) -> Path:
    """The converted model, made on first use and kept in the user's cache folder."""
    folder = fetch(name, weights=True)
    files = sorted(folder.glob("*.safetensors"))
    if not files:
        raise InputError(f"local/{name} has no safetensors weights.")
    stamp = hashlib.sha256(repr([(f.resolve(), f.stat().st_size, f.stat().st_mtime) for f in files]).encode())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "thinkroom"
    target = cache / f"{Path(name).name}-{stamp.hexdigest()[:12]}"
    if not target.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=cache))
        try:
            _convert(folder, files, read_config(folder, name), draft)
            if not target.exists():  # another process may have finished first
                draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return target


def _convert(folder: Path, files: list[Path], config: dict[str, Any], target: Path) -> None:
    import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
    import numpy as np
    from ctranslate2.specs import Activation, TransformerDecoderModelSpec
    from safetensors.numpy import load_file

    tensors = {key: value for file in files for key, value in load_file(file).items()}

    def weight(*keys: str) -> Any:
        return np.concatenate([tensors[f"{key}.weight"] for key in keys]).astype(np.float32)

    heads = config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads", heads)
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        num_heads_kv=None if kv_heads == heads else kv_heads,
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config.get("rope_theta", 10_000),
    )
    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.embeddings.weight = weight("model.embed_tokens")
    decoder.projection.weight = weight("lm_head" if "lm_head.weight" in tensors else "model.embed_tokens")
    decoder.layer_norm.gamma = weight("model.norm")
    for index, layer in enumerate(decoder.layer):
        at = f"model.layers.{index}"
        layer.self_attention.layer_norm.gamma = weight(f"{at}.input_layernorm")
        layer.self_attention.linear[0].weight = weight(*(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        layer.self_attention.linear[1].weight = weight(f"{at}.self_attn.o_proj")
        layer.ffn.layer_norm.gamma = weight(f"{at}.post_attention_layernorm")
        layer.ffn.linear_0.weight = weight(f"{at}.mlp.gate_proj")
        layer.ffn.linear_0_noact.weight = weight(f"{at}.mlp.up_proj")
        layer.ffn.linear_1.weight = weight(f"{at}.mlp.down_proj")

    words = vocabulary(folder, config)
    spec.register_vocabulary(words)
    spec.config.bos_token = spec.config.unk_token = words[0]
    spec.config.eos_token = words[end_tokens(config)[0]]
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def vocabulary(folder: Path, config: dict[str, Any]) -> list[str]:
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    words = {index: word for word, index in tokenizer["model"]["vocab"].items()}
    words |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    return [words.get(index, f"<unused {index}>") for index in range(config["vocab_size"])]


def end_tokens(config: dict[str, Any]) -> list[int]:
    end = config["eos_token_id"]
    return end if isinstance(end, list) else [end]
