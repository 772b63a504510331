"""What a release documented and stored is kept as tests, which change only with the changelog."""

import hashlib
from pathlib import Path

TESTS = Path(__file__).parent


def test_the_changelog_has_the_checksum_of_the_released_tests():
    folder, checksum = TESTS / "released", hashlib.sha256()
    for name in sorted(x.relative_to(folder).as_posix() for x in folder.rglob("*") if x.is_file()):
        if "__pycache__" not in name:
            checksum.update(name.encode() + (folder / name).read_bytes())
    found = checksum.hexdigest()[:16]
    assert found in (TESTS.parent / "CHANGELOG.md").read_text(encoding="utf-8"), (
        f"tests/released has changed. Give users the upgrade step in CHANGELOG.md, with {found}."
    )
