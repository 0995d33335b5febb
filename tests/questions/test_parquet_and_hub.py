import hashlib
import io
import json
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from thinkroom.core.errors import InputError, ThinkroomError
from thinkroom.core.question import Recording
from thinkroom.questions import limits, read_questions

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def parquet(metadata=None, **columns):
    pq.write_table(pa.table(columns, metadata=metadata), data := io.BytesIO(), row_group_size=500)
    return data.getvalue()


SAMPLES = parquet(gold=["4", "5"], answers=[["4", None], ["5", "5"]], tokens=[[3, None], [1, 2]], image=[b"\0", b"\1"])


def test_nested_columns_floats_and_class_labels(read):
    assert read(SAMPLES, "q.parquet")[0].recording == Recording(answers=["4", None], tokens=[3, None])
    assert read(parquet(question=["x"], answer=pa.array([1.1], pa.float32())), "q.parquet")[0].gold == "1.1"
    options = pa.array([[("A", "x"), ("B", "y")]], pa.map_(pa.string(), pa.string()))
    assert read(parquet(question=["x"], options=options), "q.parquet")[0].choices == ("x", "y")
    classes = {"huggingface": json.dumps({"info": {"features": {"answer": {"names": ["A", "B"]}}}})}
    choices = [{"label": ["A", "B"], "text": ["1", "0"]}] * 2
    questions = read(parquet(classes, question=["x", "y"], choices=choices, answer=[1, -1]), "q.parquet")
    assert [(q.choices, q.gold) for q in questions] == [(("1", "0"), "B"), (("1", "0"), None)]


@pytest.mark.parametrize(
    ("limit", "value", "content", "message"),
    [
        ("ROWS", 1, SAMPLES, "has 2 rows"),
        ("PARQUET_VALUES", 5, SAMPLES, "has 10 values"),
        ("PARQUET_METADATA_BYTES", 100, SAMPLES, "in its metadata"),
        ("NESTING", 2, SAMPLES, "nested"),
        ("FILE_BYTES", 50_000, parquet(question=["x" * 1000] * 100), "once decompressed"),
        ("FILE_BYTES", 50_000, parquet(texts=[["x" * 1000] * 100]), "once decompressed"),
        ("ROWS", 9, SAMPLES[:-9], "cut short"),
        ("ROWS", 9, parquet(frage=["x"]), "'frage'.*--column question="),
        ("ROWS", 9, parquet(question=["x", None], answer=[1, 2]), "row 2.*question is missing"),
    ],
    ids=range(9),
)
def test_refusals(read, monkeypatch, limit, value, content, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"q.parquet.*{message}"):
        read(content, "q.parquet")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(SAMPLES)), st.binary(min_size=1, max_size=3))
def test_damaged_parquet_is_read_or_refused(read, offset, noise):
    try:
        read(SAMPLES[:offset] + noise + SAMPLES[offset + len(noise) :], "q.parquet")
    except InputError as error:
        assert "q.parquet" in str(error)


def test_metadata_that_contradicts_itself(read):
    """The schema calls a column required, and its statistics count nulls."""
    content = parquet(question=["x"]).replace(b"\x25\x02\x18\x08question", b"\x25\x00\x18\x08question")
    with pytest.raises(InputError, match="damaged"):
        read(content, "q.parquet")


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_in_any_encoding_and_several_row_groups(read, encoding):
    texts = [f"Why {n}?" for n in range(40)]
    options = {"use_dictionary": False, "column_encoding": encoding, "row_group_size": 2}
    pq.write_table(pa.table({"question": texts}), data := io.BytesIO(), **options)
    assert [q.text for q in read(data.getvalue(), "q.parquet")] == texts


def asking(*questions):
    return parquet(question=questions, answer=["So.\n#### 4"] * len(questions))


CARD = [
    {"config_name": name, "data_files": [{"split": split, "path": f"{name}/{split}-*"} for split in ("train", "test")]}
    for name in ("main", "socratic")
]
SETS = {
    "org/sums": {
        "main/train-00000-of-00001.parquet": asking("train"),
        "main/test-00000-of-00002.parquet": asking("one"),
        "main/test-00001-of-00002.parquet": asking("two"),
        "socratic/test-00000-of-00001.parquet": asking("why"),
    },
    "org/bare": {"README.md": b"", "dataset_infos.json": b"{}", "test.jsonl": b'{"gold": 4, "answers": [4, 4]}'},
    "org/script": {"script.py": b""},
    "org/script/revision/refs/convert/parquet": {"default/test/0000.parquet": asking("converted")},
}
COMMITS = {hashlib.sha1(name.encode()).hexdigest(): name for name in SETS}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path.partition("?")[0])
        name = path.removeprefix("/api/datasets/")
        if "/resolve/" in path:
            commit, _, file = path.partition("/resolve/")[2].partition("/")
            data = SETS[COMMITS[commit]][file]
            self.reply(200, data, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(data).hexdigest()})
        elif name in SETS:
            files = [{"rfilename": file, "size": len(data)} for file, data in SETS[name].items()]
            card = {"cardData": {"configs": CARD}} if name == "org/sums" else {}
            info = {"id": name, "sha": hashlib.sha1(name.encode()).hexdigest(), "siblings": files, **card}
            self.reply(200, json.dumps(info).encode(), {})
        elif name == "org/portal":
            self.reply(200, b"<html>", {})
        else:
            code = "GatedRepo" if "gated" in name else "RevisionNotFound" if "revision" in name else "RepoNotFound"
            self.reply(404, b"{}", {"X-Error-Code": code})

    do_HEAD = do_GET

    def reply(self, status, data, headers):
        self.send_response(status)
        for key, value in {"Content-Length": str(len(data)), **headers}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(data if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    constants = pytest.importorskip("huggingface_hub.constants")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", url)
        quiet = dict.fromkeys(("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_IMPLICIT_TOKEN"), True)
        for key, value in {"ENDPOINT": url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": False, **quiet}.items():
            monkeypatch.setattr(constants, key, value)
        # The client fixes this address when it is imported.
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        connect = socket.create_connection

        def only_the_mock(address, *args, **kwargs):
            assert address == server.server_address
            return connect(address, *args, **kwargs)

        monkeypatch.setattr(socket, "create_connection", only_the_mock)
        yield
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("hf://org/sums/main/test", ["one", "two"]),
        (Path("hf://org/sums/socratic"), ["why"]),
        ("hf://org/sums/train", ["train"]),
        ("hf://datasets/org/sums/main/test-00001-of-00002.parquet", ["two"]),
        ("hf://org/script", ["converted"]),
    ],
)
def test_data_sets_by_name(hub, name, texts):
    assert [(q.id, q.text, q.gold) for q in read_questions(name)] == [(n, text, "4") for n, text in enumerate(texts)]


def test_the_command_line_takes_a_data_set(hub, cli):
    code, out, _ = cli("run", "hf://org/bare", "--strategy", "single", "--json")
    assert (code, json.loads(out)["models"]) == (0, ["recorded:org/bare"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("org/sums", "main/train, main/test, socratic/test. Name one, as in hf://org/sums/main/test"),
        ("org/sums/test", "several configs or splits: main/test, socratic/test"),
        ("org/sums/main/dev", "no 'main/dev'.*main/train"),
        ("org/absent", "no data set hf://org/absent"),
        ("org/gated", "gated.*HF_TOKEN"),
        ("org/sums@v9", "revision"),
        ("org/portal", "Cannot fetch"),
        ("sums", "names no data set"),
    ],
)
def test_hub_errors_name_the_cure(hub, name, message):
    with pytest.raises(ThinkroomError, match=message):
        read_questions(f"hf://{name}")


def test_a_large_split_is_refused_before_it_is_fetched(hub, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        read_questions("hf://org/sums/main/test")
    assert not list(tmp_path.rglob("*.parquet"))


def test_missing_extras_name_their_command(read, monkeypatch):
    for module in ("pyarrow.parquet", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ThinkroomError, match=r'pip install "\.\[parquet\]"'):
        read(SAMPLES, "q.parquet")
    with pytest.raises(ThinkroomError, match=r'pip install "\.\[hf\]"'):
        read_questions("hf://org/sums")
