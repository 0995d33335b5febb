"""Fetch a Llama-family checkpoint and convert it to CTranslate2's int8 format, without PyTorch."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from thinkroom.core.errors import InputError, ThinkroomError

DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")
"""The small files that describe a model. They are enough to count tokens without fetching the weights."""
_UNSUPPORTED_FEATURES = ("rope_scaling", "attention_bias", "mlp_bias", "quantization_config")
"""The keys of config.json that, if set, ask for something that the conversion does not do."""
_DEFAULT_ROPE_THETA = 10_000
"""Llama's base for rotary position embeddings, which holds where config.json names none."""
_FINGERPRINT_LENGTH = 12
"""Hex digits in the name of a converted model: enough to tell versions apart, and short enough to read."""


def fetch(name: str, weights: bool) -> Path:
    """Return the folder of a model that is on disk or on the Hugging Face hub. What is cached needs no network."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    patterns = [*DESCRIPTION, "chat_template.jinja"]
    if weights:
        patterns.append("model*.safetensors")
    # The hub's client raises its own errors, its HTTP library's and OSError.
    with suppress(Exception):
        cached = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        if _is_complete(cached, weights):
            return cached
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, local_files_only=False))
    except Exception as error:
        raise ThinkroomError(
            f"Could not download {name} ({type(error).__name__}). Check the name and the network, or give a folder."
        ) from None


def _is_complete(folder: Path, weights: bool) -> bool:
    """Return whether a cached folder has what is wanted. An earlier fetch may have left out the weights."""
    if weights and not any(folder.glob("*.safetensors")):
        return False
    return (folder / "tokenizer.json").exists()


def read_config(folder: Path, name: str) -> dict[str, Any]:
    """Return a model's config.json, or raise InputError if it is not that of a model that can be converted."""
    try:
        config: dict[str, Any] = json.loads((folder / "config.json").read_text("utf-8"))
    except (OSError, ValueError):
        raise InputError(
            f"local/{name} has no readable config.json. Name a Hugging Face model or its folder."
        ) from None
    if config.get("model_type") != "llama" or any(config.get(feature) for feature in _UNSUPPORTED_FEATURES):
        raise InputError(
            f"local/ runs plain Llama checkpoints such as SmolLM2, and {name} is not one. "
            "Serve it with Ollama or vLLM, and pass --base-url."
        )
    return config


def converted(name: str) -> Path:
    """Return the folder of the converted model, which is made on first use and kept in the user's cache folder."""
    folder = fetch(name, weights=True)
    weight_files = sorted(folder.glob("*.safetensors"))
    if not weight_files:
        raise InputError(f"local/{name} has no safetensors weights.")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "thinkroom"
    target = cache / f"{Path(name).name}-{_fingerprint(weight_files)}"
    if target.exists():
        return target

    # The work is done in a draft folder, so that the target is never seen half written.
    cache.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=cache))
    try:
        _convert(folder, weight_files, read_config(folder, name), draft)
        if not target.exists():  # Another process may have finished first.
            draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return target


def _fingerprint(files: list[Path]) -> str:
    """Return a name that changes when the files do, without reading them."""
    facts = [(file.resolve(), file.stat().st_size, file.stat().st_mtime) for file in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:_FINGERPRINT_LENGTH]


def _convert(folder: Path, weight_files: list[Path], config: dict[str, Any], target: Path) -> None:
    """Write the checkpoint in `folder` to `target`, as a CTranslate2 model with int8 weights."""
    spec = _llama_spec(config)
    _set_weights(spec.decoder, _load_tensors(weight_files))
    tokens = vocabulary(folder, config)
    spec.register_vocabulary(tokens)
    spec.config.bos_token = tokens[0]
    spec.config.unk_token = tokens[0]
    spec.config.eos_token = tokens[end_tokens(config)[0]]
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def _llama_spec(config: dict[str, Any]) -> Any:
    """Return CTranslate2's description of a Llama model of this size, still without weights."""
    from ctranslate2.specs import Activation, TransformerDecoderModelSpec

    heads = config["num_attention_heads"]
    key_value_heads = config.get("num_key_value_heads", heads)
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        num_heads_kv=None if key_value_heads == heads else key_value_heads,
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,  # Zero means all of each head's dimensions.
        rotary_interleave=False,
        rotary_base=config.get("rope_theta", _DEFAULT_ROPE_THETA),
    )
    spec.decoder.scale_embeddings = False
    return spec


def _load_tensors(files: list[Path]) -> dict[str, Any]:
    """Return the checkpoint's NumPy arrays by name."""
    import ml_dtypes  # noqa: F401  (importing it teaches NumPy bfloat16)
    from safetensors.numpy import load_file

    tensors: dict[str, Any] = {}
    for file in files:
        tensors.update(load_file(file))
    return tensors


def _set_weights(decoder: Any, tensors: Mapping[str, Any]) -> None:
    """Put each tensor, named as on Hugging Face, in its place in CTranslate2's decoder."""
    import numpy as np

    def weight(*names: str) -> Any:
        """Return the named weights, stacked into one array."""
        return np.concatenate([tensors[f"{name}.weight"] for name in names]).astype(np.float32)

    decoder.embeddings.weight = weight("model.embed_tokens")
    has_tied_embeddings = "lm_head.weight" not in tensors
    decoder.projection.weight = weight("model.embed_tokens" if has_tied_embeddings else "lm_head")
    decoder.layer_norm.gamma = weight("model.norm")
    for index, layer in enumerate(decoder.layer):
        prefix = f"model.layers.{index}"
        attention = f"{prefix}.self_attn"
        layer.self_attention.layer_norm.gamma = weight(f"{prefix}.input_layernorm")
        layer.self_attention.linear[0].weight = weight(
            f"{attention}.q_proj", f"{attention}.k_proj", f"{attention}.v_proj"
        )
        layer.self_attention.linear[1].weight = weight(f"{attention}.o_proj")
        layer.ffn.layer_norm.gamma = weight(f"{prefix}.post_attention_layernorm")
        layer.ffn.linear_0.weight = weight(f"{prefix}.mlp.gate_proj")
        layer.ffn.linear_0_noact.weight = weight(f"{prefix}.mlp.up_proj")
        layer.ffn.linear_1.weight = weight(f"{prefix}.mlp.down_proj")


def vocabulary(folder: Path, config: dict[str, Any]) -> list[str]:
    """Return the token for each id. The model may have more ids than the tokenizer, and those get placeholders."""
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    tokens = {token_id: token for token, token_id in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
    return [tokens.get(token_id, f"<unused {token_id}>") for token_id in range(config["vocab_size"])]


def end_tokens(config: dict[str, Any]) -> list[int]:
    """Return the ids of the tokens that end a reply, of which config.json may give one or a list."""
    end = config["eos_token_id"]
    return end if isinstance(end, list) else [end]
