"""Finding the embedded model's weights, in the cache or on the hub."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from tqdm.auto import tqdm

from xpshifu.files.safe import shorten
from xpshifu.models.model import ModelProblem

_WANTED: dict[str, Any] = {"allow_patterns": ["*.json", "*.jinja", "model*.safetensors"], "ignore_patterns": ["*/*"]}


def at_hand(sources: Sequence[str]) -> tuple[str, Path] | None:
    """The first that is a folder or is whole in the cache. Contacts nobody."""
    for source in sources:
        folder = Path(source).expanduser()
        try:
            folder = folder if folder.is_dir() else Path(snapshot_download(source, local_files_only=True, **_WANTED))
        except (OSError, ValueError):
            continue
        if _is_whole(folder):
            return source, folder
    return None


def first_on_hub(sources: Sequence[str]) -> tuple[str, int]:
    """The first that the hub offers, and how many of its bytes are still to download."""
    for source in sources:
        try:
            files: Any = snapshot_download(source, dry_run=True, tqdm_class=_Unseen, **_WANTED)
        except Exception:  # the library's errors have no common base
            continue
        if any(each.filename.endswith(".safetensors") for each in files):
            return source, sum(each.file_size or 0 for each in files if each.will_download)
    cause = f"found no safetensors weights for {' or '.join(sources)}, here or on huggingface.co"
    raise ModelProblem(f"{cause}. Check the name and the network, or use --model local:FOLDER or an endpoint")


def obtain(sources: Sequence[str], progress: Callable[[str, str, float], None]) -> tuple[str, Path]:
    if found := at_hand(sources):
        return found
    source, size = first_on_hub(sources)
    return source, _download(source, size, progress)


class _Unseen(tqdm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **options: Any) -> None:
        self.counts_bytes, self.so_far = options.get("unit") == "B", 0
        options["disable"] = True
        super().__init__(*args, **options)


def _download(source: str, size: int, progress: Callable[[str, str, float], None]) -> Path:
    doing = f"downloading {size / 1e9:.1f} GB, once"
    percent = 0

    class Bar(_Unseen):
        def update(self, n: float | None = 1) -> None:
            nonlocal percent
            self.so_far += int(n or 0)
            if self.counts_bytes and (now := min(100 * self.so_far // max(size, 1), 100)) > percent:
                percent = now
                progress(source, doing, percent / 100)

    progress(source, doing, 0)
    try:
        return Path(snapshot_download(source, tqdm_class=Bar, **_WANTED))
    except Exception as error:
        raise ModelProblem(f"the download of {source} failed ({shorten(str(error), 120)}). Try again") from error


def _is_whole(folder: Path) -> bool:
    shards = sorted(folder.glob("*.safetensors"))
    wanted = shards[0].stem.partition("-of-")[2] if shards else ""
    described = all((folder / name).exists() for name in ("config.json", "tokenizer.json", "tokenizer_config.json"))
    return described and len(shards) >= (int(wanted) if wanted.isdecimal() else 1)
