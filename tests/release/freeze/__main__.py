"""Write the folder of frozen files. Run it with the code of commit 19d0d7a, as tests/release/README.md shows."""

import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import thinkroom
from tests.release.freeze import inputs, stored, surface
from tests.release.frozen import COMMIT, FOLDER
from tests.support.data import ROOT

KEPT = ("inputs", "plans", "exports", "ledger.db", "runs.json", "checks.json", "surface.json")


def require_released_code():
    archive = subprocess.run(["git", "archive", f"{COMMIT}:src/thinkroom"], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as released:
        for member in filter(tarfile.TarInfo.isfile, released):
            imported = Path(thinkroom.__file__).parent / member.name
            if not imported.exists() or imported.read_bytes() != released.extractfile(member).read():
                sys.exit(f"{imported} is not as it was in {COMMIT}. Put that commit's src on PYTHONPATH.")


def main():
    require_released_code()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        inputs.write()
        stored.write()
        surface.write()
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
        for name in KEPT:
            shutil.move(name, FOLDER / name)


main()
