"""Download a data set's files from the Hugging Face hub into the hub's own cache."""

import os
from typing import Any
from urllib.parse import unquote

from thinkroom.core.errors import InputError, ThinkroomError, missing_extra
from thinkroom.questions.splits import choose_split, find_splits
from thinkroom.questions.table import check_size

_PARQUET_REVISION = "refs/convert/parquet"
"""Under this revision, the hub keeps its own Parquet copy of a data set whose files are in another form."""
_TIMEOUT_SECONDS = 30
"""A request for the list of files may take this long. More would suit a slow link, but delay word of a dead one."""
_CAUSE_CHARACTERS = 200
"""A message quotes this much of the client's error, which can hold a whole web page."""


def download(path: str) -> list[tuple[str, str]]:
    """Download what `path` names, and return each file's name in the data set with its path on this machine.

    `path` is what follows `hf://`: `OWNER/NAME[@REVISION]`, and then `[/CONFIG][/SPLIT]` or the path of one file.
    """
    segments = path.removeprefix("datasets/").strip("/").split("/")
    if len(segments) < 2:
        raise InputError(f"hf://{path} names no data set. Write it as in hf://openai/gsm8k/main/test.")
    try:
        from huggingface_hub import HfApi, errors
    except ImportError:
        raise missing_extra(f"Reading hf://{path}", "hf") from None
    owner, name, *selection = segments
    dataset = f"hf://{owner}/{name}"
    try:
        api = HfApi(endpoint=os.environ.get("HF_ENDPOINT") or None)
        return _download(api, dataset, selection)
    except ThinkroomError:
        raise
    except errors.GatedRepoError:
        raise InputError(f"{dataset} is gated. Accept its terms on the hub, and set HF_TOKEN to your token.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"The hub has no data set {dataset}. Check the name, or set HF_TOKEN if it is private."
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"{dataset} names a revision that the data set does not have. Check it.") from None
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it is built on.
        first_line = str(error).strip().partition("\n")[0]
        cause = first_line[:_CAUSE_CHARACTERS] or type(error).__name__
        raise ThinkroomError(
            f"Cannot fetch {dataset} from the hub ({cause}). Check the connection, or download the file and name that."
        ) from None


def _download(api: Any, dataset: str, selection: list[str]) -> list[tuple[str, str]]:
    """Do the work of `download`, and let the client's errors pass. `selection` is the path's segments after NAME."""
    repo, _, revision = dataset.removeprefix("hf://").partition("@")
    info = _dataset_info(api, repo, unquote(revision) or None)
    selected_path = "/".join(selection)
    if selected_path in _file_sizes(info):
        files = [selected_path]
    else:
        card = info.card_data or {}
        splits, default_config = find_splits(_file_sizes(info), card.get("configs"))
        if not splits and not revision:
            parquet_info = _parquet_copy_info(api, repo)
            if parquet_info is not None:
                info = parquet_info
                splits, default_config = find_splits(_file_sizes(info), None)
        if not splits:
            raise InputError(
                f"{dataset} has no Parquet, JSON, CSV or xlsx files. Export its rows to one, and name that."
            )
        files = choose_split(dataset, selection, splits, default_config)
    sizes = _file_sizes(info)
    check_size("/".join([dataset, *selection]), sum(sizes[file] for file in files))
    return [(file, api.hf_hub_download(repo, file, repo_type="dataset", revision=info.sha)) for file in files]


def _dataset_info(api: Any, repo: str, revision: str | None) -> Any:
    return api.dataset_info(repo, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS)


def _parquet_copy_info(api: Any, repo: str) -> Any:
    """Return the `DatasetInfo` of the hub's Parquet copy of a data set, or None if it has made none."""
    from huggingface_hub.errors import RevisionNotFoundError

    try:
        return _dataset_info(api, repo, _PARQUET_REVISION)
    except RevisionNotFoundError:
        return None


def _file_sizes(info: Any) -> dict[str, int]:
    """Return the size in bytes of each file that a `DatasetInfo` lists."""
    return {file.rfilename: file.size or 0 for file in info.siblings or ()}
