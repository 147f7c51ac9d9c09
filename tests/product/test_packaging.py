import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("collectors", "healthcheck", "templates")


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {
        str(path.relative_to(source)).replace("templates/", "healthcheck/templates/", 1)
        for path in source.rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == wanted
        wheel.extractall(tmp_path / "installed")

    subprocess.run(
        [sys.executable, "-m", "healthcheck", "demo", "--disks", "40", "--days", "2"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")},
        check=True,
        capture_output=True,
    )
    assert (tmp_path / "healthcheck-demo" / "report.pdf").read_bytes().startswith(b"%PDF")


def test_quick_commands_load_no_heavy_library(site, home):
    site.poll(0, "A")
    for words in (["--help"], ["disk", "A"], ["disks"]):
        command = [sys.executable, "-X", "importtime", "-m", "healthcheck", "--home", home.path]
        done = subprocess.run([*command, *words], check=True, capture_output=True, text=True)
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "click" in loaded
        assert not loaded & {"numpy", "pandas", "sklearn", "pyarrow", "weasyprint", "flask"}
