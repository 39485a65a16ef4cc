"""Makes the zips that the tests install."""

import io
import stat
import warnings
import zipfile


def manifest(name="pdf-forms", description="Fills in PDF forms.", body="Use blue ink."):
    return f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n"


def entry(name, mode=stat.S_IFREG | 0o644):
    info = zipfile.ZipInfo(name)
    info.external_attr = mode << 16
    return info


def zipped(*files, method=zipfile.ZIP_DEFLATED):
    """Each file is a name or an `entry`, and its contents."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(buffer, "w") as archive:
        warnings.filterwarnings("ignore", "Duplicate name")
        for name, data in files:
            archive.writestr(entry(name) if isinstance(name, str) else name, data, method)
    return buffer.getvalue()


def skill(*files, **fields):
    return zipped(("SKILL.md", manifest(**fields)), *files)


def install(client, archive):
    return client.install_skill(archive, client.preview_skill(archive).confirmation)
