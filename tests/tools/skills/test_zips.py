"""Zips and SKILL.md files as people make them, and as they should not."""

import io
import random
import stat
import struct
import zipfile

import pytest

from tests.tools.skills.zips import entry, install, manifest, skill, zipped
from turnkeep.client import ApiError
from turnkeep.domain.errors import TurnkeepError
from turnkeep.domain.skills import MAX_FILES, MAX_UNPACKED_BYTES, MAX_ZIP_BYTES
from turnkeep.tools.skills.packages import read_package


def patched(archive, offset, form, value):
    """With one field of the last entry's central header overwritten."""
    data = bytearray(archive)
    struct.pack_into(form, data, archive.rindex(b"PK\x01\x02") + offset, value)
    return bytes(data)


def front_matter(text):
    return zipped(("SKILL.md", f"---\n{text}\n---\nBody"))


def assert_refused(server, causes):
    install(server.client, skill(body="The good one"))
    before = server.everything_stored()
    for archive, cause in causes:
        for path in ("/skills/preview", "/skills?confirmation=any"):
            response = server.http.post(path, content=archive)
            assert response.status_code in (413, 422), cause
            assert cause in response.json()["error"]
    assert server.everything_stored() == before


def test_a_bad_zip_is_refused_with_its_cause_and_nothing_changes(server):
    bomb = skill(("zeros", bytes(MAX_UNPACKED_BYTES)))
    outside = ["../up", "a/../../up", "..\\up", "/root", "C:\\root", "\\\\host\\share", "__MACOSX/../../up"]
    assert_refused(
        server,
        [
            *((skill((path, "x")), "leads outside") for path in outside),
            (skill((entry("link", stat.S_IFLNK | 0o777), "elsewhere")), "symbolic link"),
            (skill(("a", "1"), ("a", "2")), "same name"),
            (skill(("skill.MD", "2")), "same name"),
            (skill(("Docs/a", "1"), ("docs/b", "2")), "same name"),
            (skill(("a", "1"), ("a/b", "2")), "same name"),
            (skill(("a/b", "1"), ("a", "2")), "same name"),
            (skill(("caf\u00e9", "1"), ("cafe\u0301", "2")), "same name"),
            (skill(("a\x1b[2J", "1")), "control character"),
            (skill(("a" * 256, "1")), "bytes long"),
            (patched(skill(), 8, "<H", 1), "encrypted"),
            (zipped(("SKILL.md", manifest()), method=zipfile.ZIP_BZIP2), "with Deflate"),
            (skill(*((f"{number}", "") for number in range(MAX_FILES))), "over 500 files"),
            (bomb, "unpacks to over 32 MiB"),
            (patched(bomb, 24, "<I", 10), "damaged"),
            (skill()[:-30], "cut short"),
            (b"", "not a zip"),
            (zipped(("README.md", "Hello")), "no SKILL.md"),
            (zipped(("a/SKILL.md", manifest()), ("b/SKILL.md", manifest())), "several skills: a, b"),
        ],
    )
    with pytest.raises(ApiError, match="at most 16 MiB"):
        server.client.preview_skill(bytes(MAX_ZIP_BYTES + 1))


def test_a_bad_manifest_is_refused_with_its_cause_and_nothing_changes(server):
    assert_refused(
        server,
        [
            (zipped(("SKILL.md", "# Forms\n\n---\nText")), "has to start with front matter"),
            (zipped(("SKILL.md", "---\nname: a\n")), "ends its front matter"),
            (zipped(("SKILL.md", manifest(body="Café").encode("cp1252"))), "not UTF-8"),
            (skill(name="PDF Forms"), "lowercase letters"),
            (skill(name="a" * 65), "up to 64"),
            (skill(description=""), "needs a `description:`"),
            (skill(description="word " * 300), "over 1,024"),
            (skill(body="a" * 2**18), "over 256 KiB"),
            (front_matter("Just words"), "needs the lines"),
            (front_matter("name: [a]\ndescription: b"), "needs a `name:`"),
            (front_matter("name: a\ndescription: b\n  c\nhint: [x] [y]"), "on line 5"),
            (front_matter("name: a\nx: \x07"), "control character U+0007"),
            (front_matter('name: "\\UFFFFFFFF"'), "stands for no character"),
            (front_matter("x:\n" + "- " * 2000), "nested too deeply"),
        ],
    )


def test_front_matter_builds_no_objects_and_expands_no_aliases(client):
    laughs = "".join(f"l{level + 1}: &l{level + 1} [{f'*l{level},' * 9}]\n" for level in range(30))
    tagged = "x: !!python/name:no.such.module ''"
    preview = client.preview_skill(
        front_matter(f"name: 007\ndescription: no\n{tagged}\nl0: &l0 ha\n{laughs}")
    )
    assert (preview.name, preview.description) == ("007", "no")


def test_the_same_skill_is_found_however_it_was_zipped(client):
    def files(prefix, separator="/", name="SKILL.md"):
        return (prefix + name, manifest()), (f"{prefix}docs{separator}café.md", "Notes")

    expected = client.preview_skill(zipped(*files("")))
    litter = [
        ("forms/", ""),
        ("__MACOSX/forms/._SKILL.md", "\0"),
        ("forms/.DS_Store", "\0"),
        ("forms/.env", "A=1"),
    ]
    for archive in [
        zipped(*files("forms/"), *litter),
        zipped(*files("forms\\", "\\"), ("forms\\docs\\", "")),
        zipped(*files("./", name="skill.md"), method=zipfile.ZIP_STORED),
        zipped(("repo-main/README.md", "Hello"), *files("repo-main/skills/forms/")),
        # macOS writes UTF-8 names without the flag that says so.
        patched(zipped(*files("")), 8, "<H", 0),
    ]:
        assert client.preview_skill(archive) == expected


def test_a_manifest_reads_the_same_however_it_was_saved_or_typed(client):
    description = 'Use when: a form says "sign", as in box #3'
    text = manifest(description=description, body="One\n\n---\nTwo")
    for data in [
        text,
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace(" ", "\xa0"),
        "\n" + text.replace("---\nname", "--- \nname"),
        text.replace("a form", "a\n  form"),
        text.replace(description, f"'{description}'"),
        text.replace(description, f">\n  {description}\nlicense: MIT\nmetadata:\n  version: 1.0"),
    ]:
        preview = client.preview_skill(zipped(("SKILL.md", data)))
        assert (preview.description, preview.instructions) == (description, "One\n\n---\nTwo")


def test_the_stored_zip_keeps_contents_and_executable_bits_and_no_other_mode(server, client):
    install(client, skill((entry("run", 0o104777), b"\0\xff")))
    ((stored,),) = server.rows("SELECT archive FROM skill_versions")
    with zipfile.ZipFile(io.BytesIO(stored)) as archive:
        assert [each.external_attr >> 16 for each in archive.infolist()] == [0o100644, 0o100755]
        assert archive.read("run") == b"\0\xff"


def test_a_zip_with_damaged_bytes_is_read_or_refused_and_never_crashes():
    whole, chance, refused = skill(("docs/a.md", "Notes")), random.Random(1), 0
    for _ in range(3000):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert read_package(bytes(data)).instructions == "Use blue ink."
        except TurnkeepError:
            refused += 1
    assert 0 < refused < 3000
