"""Data sets on the Hugging Face hub: `OWNER/NAME[@REVISION][/CONFIG][/SPLIT]` -> files in the hub's own cache."""

import os
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from thinkroom.core.errors import InputError, ThinkroomError, missing_extra
from thinkroom.questions.splits import choose, find_splits
from thinkroom.questions.table import check_size

_CONVERTED = "refs/convert/parquet"
"""The hub's own copy of a data set whose files are in another form."""
_TIMEOUT = 30


def download(address: str) -> list[tuple[str, str]]:
    """Each file's name in the data set, and its path on this machine."""
    parts = address.removeprefix("datasets/").strip("/").split("/")
    if len(parts) < 2:
        raise InputError(f"hf://{address} names no data set. Write it as in hf://openai/gsm8k/main/test.")
    try:
        from huggingface_hub import HfApi, errors
    except ImportError:
        raise missing_extra(f"Reading hf://{address}", "hf") from None
    base = f"hf://{parts[0]}/{parts[1]}"
    try:
        return _download(HfApi(endpoint=os.environ.get("HF_ENDPOINT") or None), base, parts[2:])
    except ThinkroomError:
        raise
    except errors.GatedRepoError:
        raise InputError(f"{base} is gated. Accept its terms on the hub, and set HF_TOKEN to your token.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(f"The hub has no data set {base}. Check the name, or set HF_TOKEN if it is private.") from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{base} names a revision that the data set does not have. Check it.") from None
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it is built on.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ThinkroomError(
            f"Cannot fetch {base} from the hub ({cause}). Check the connection, or download the file and name that."
        ) from None


def _download(api: Any, base: str, wanted: list[str]) -> list[tuple[str, str]]:
    from huggingface_hub.errors import RevisionNotFoundError

    repo, _, revision = base.removeprefix("hf://").partition("@")
    info = api.dataset_info(repo, revision=unquote(revision) or None, files_metadata=True, timeout=_TIMEOUT)
    files = ["/".join(wanted)]
    if files[0] not in _sizes(info):
        splits, default = find_splits(_sizes(info), (info.card_data or {}).get("configs"))
        if not splits and not revision:
            with suppress(RevisionNotFoundError):
                info = api.dataset_info(repo, revision=_CONVERTED, files_metadata=True, timeout=_TIMEOUT)
                splits, default = find_splits(_sizes(info), None)
        if not splits:
            raise InputError(f"{base} has no Parquet, JSON, CSV or xlsx files. Export its rows to one, and name that.")
        files = choose(base, wanted, splits, default)
    sizes = _sizes(info)
    check_size("/".join([base, *wanted]), sum(sizes[file] for file in files))
    return [(file, api.hf_hub_download(repo, file, repo_type="dataset", revision=info.sha)) for file in files]


def _sizes(info: Any) -> dict[str, int]:
    return {file.rfilename: file.size or 0 for file in info.siblings or ()}
