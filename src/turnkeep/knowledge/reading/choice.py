"""Chooses the reader for a file. Names lie, so a file that is named as a document is told by its content."""

import io
import re
import zipfile
from collections.abc import Iterable
from functools import partial

from turnkeep.domain import formats
from turnkeep.knowledge.reading import images, mail, office, pdf, plain, sheets, slides, tables
from turnkeep.knowledge.reading.parts import Part, damaged, password_protected, too_large
from turnkeep.workers import WorkerError

MAX_UNPACKED_BYTES = 512 * 2**20
MAX_MEMBERS = 50_000

_PDF = b"%PDF-"
_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_BINARY_KINDS = {
    ".pdf": "PDF",
    ".docx": "Word document",
    ".xlsx": "Excel workbook",
    ".xls": "Excel workbook",
    ".pptx": "PowerPoint presentation",
    ".epub": "EPUB book",
    ".msg": "Outlook message",
}
_TEXT_READERS = {
    ".html": plain.from_html,
    ".htm": plain.from_html,
    ".xhtml": plain.from_html,
    ".json": plain.from_json,
    ".jsonl": plain.from_json,
}


def read(data: bytes, file_name: str, depth: int = 0) -> Iterable[Part]:
    """`depth` counts the e-mails that the file is attached inside."""
    ending = formats.extension(file_name)
    if not data:
        return []
    if ending in formats.IMAGES:
        return images.read(data)
    if ending not in formats.DOCUMENTS:
        return _of_unknown_kind(data)

    kind = _BINARY_KINDS.get(ending, "document")
    if data.startswith(_PDF) or (ending == ".pdf" and _PDF in data[:1024]):
        return pdf.read(data)
    if data.startswith(_ZIP):
        return _of_archive(data, kind)
    if data.startswith(_COMPOUND_FILE):
        return _of_compound_file(data, kind)
    if ending == ".xls":
        return _of_exported_table(data, kind)
    if ending in _BINARY_KINDS:
        raise damaged(kind)
    if ending == ".eml":
        return mail.read(data, partial(read, depth=depth + 1), depth)

    text = plain.decode(data)
    if text is None:
        raise WorkerError("unknown_encoding", "The file is not text in a known encoding. Save it as UTF-8.")
    if ending in (".csv", ".tsv"):
        return tables.read_delimited(text)
    return [Part(_TEXT_READERS.get(ending, str)(text))]


def _of_unknown_kind(data: bytes) -> list[Part]:
    text = None if data.startswith(_PDF) else plain.decode(data)
    if text is None:
        raise WorkerError(
            "unsupported_format",
            "Files of this kind cannot be read. Save it as PDF, DOCX, XLSX or plain text.",
        )
    return [Part(text)]


def _of_archive(data: bytes, kind: str) -> Iterable[Part]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise damaged(kind) from None

    if len(members) > MAX_MEMBERS:
        raise too_large(f"holds more than {MAX_MEMBERS:,} files")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise too_large(f"unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB")
    if any(member.flag_bits & 1 for member in members):
        raise password_protected()

    folders = {member.filename.partition("/")[0] for member in members}
    if "word" in folders:
        return office.read_docx(data)
    if "xl" in folders:
        return sheets.read_xlsx(data)
    if "ppt" in folders:
        return slides.read(data)
    if any(member.filename == "META-INF/container.xml" for member in members):
        return office.read_unpaged(data, office.EPUB)
    raise damaged(kind)


def _of_compound_file(data: bytes, kind: str) -> Iterable[Part]:
    def has_stream(name: str) -> bool:
        """An entry of the directory takes 128 bytes, and starts with its name."""
        entries = re.finditer(re.escape(f"{name}\0".encode("utf-16-le")), data)
        return any(entry.start() % 128 == 0 for entry in entries)

    # A message comes first, as it may hold any of the others.
    if has_stream("__properties_version1.0"):
        return office.read_unpaged(data, office.MSG)
    if has_stream("EncryptedPackage"):
        raise password_protected()
    if has_stream("WordDocument"):
        return office.read_unpaged(data, office.DOC)
    if has_stream("Workbook") or has_stream("Book"):
        return sheets.read_xls(data)
    raise damaged(kind)


def _of_exported_table(data: bytes, kind: str) -> Iterable[Part]:
    """Many programs export HTML or tab-separated text under the name `.xls`, because Excel opens it."""
    text = plain.decode(data) or ""
    if re.search("<table", text, re.IGNORECASE):
        return [Part(plain.from_html(text))]
    if "\t" in text:
        return tables.read_delimited(text)
    raise damaged(kind)
