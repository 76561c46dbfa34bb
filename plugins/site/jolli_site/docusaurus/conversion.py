"""A Docusaurus project as a content folder, with each document at the address that it had."""

import contextlib
import os
import posixpath
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import yaml

from jolli_server import jsonc
from jolli_server.errors import BadInput
from jolli_server.files import write_atomic
from jolli_site import config, content, folder, mdx
from jolli_site.docusaurus import settings
from jolli_site.docusaurus.project import Doc, Project
from jolli_site.page import Page, join, relative


@dataclass
class Done:
    pages: int
    backup: Path | None
    warnings: list[str]


def convert(source: Path, target: Path) -> Done:
    """Everything is read and converted before anything is written."""
    warnings: list[str] = []
    project = Project(source, warnings)
    values = settings.read(project)
    static = folder.scan(project.static.resolve(), [], warnings) if project.static.is_dir() else {}
    static = {name: path for name, path in static.items() if not name.lower().endswith(folder.PAGES)}
    warnings += [
        f"static/{name}: left out, as the documents have a file of that name." for name in static.keys() & project.files
    ]
    categories = {name for name in project.files if posixpath.basename(name).startswith("_category_.")}
    files = {name: path for name, path in (static | project.files).items() if name not in categories}
    written: dict[str, bytes | Path] = {name: path for name, path in files.items() if not folder.is_page(name)}
    for doc in project.pages:
        name = posixpath.splitext(doc.name)[0] + ".md"
        if name in written:
            raise BadInput(f"Two documents would both become {name}.", "Rename one.")
        written[name] = _converted(doc, project, files).encode()
    skipped = [name for name in ("blog", "versioned_docs", "i18n", "src/pages") if (project.home / name).is_dir()]
    warnings += [f"{name}/ is not converted: only the current documents are." for name in skipped]
    backup = None
    if target == source:
        if (source / "site.json").exists() and not (project.config_file or project.sidebars_file):
            raise BadInput(f"{source} already has a site.json, and no Docusaurus settings.", "Run `jolli dev` there.")
        values = jsonc.read(source / "site.json") | values | _layout(source, project)
        backup = _back_up(source)
        _write(project.docs, written)
        old = [path for name, path in project.files.items() if name not in written]
        moved = [path for name, path in static.items() if name not in project.files]
        _remove(source, [*old, *moved, project.config_file, project.sidebars_file])
    elif target.exists() and any(target.iterdir()):
        raise BadInput(f"{target} is not empty.", "Choose a new folder.")
    else:
        _write(target, written)
    config.save(target, values)
    return Done(len(project.pages), backup, warnings)


def migrate(root: Path) -> list[str]:
    """Read the Docusaurus settings into site.json, and change nothing else."""
    warnings: list[str] = []
    project = Project(root, warnings)
    if not (project.config_file or project.sidebars_file):
        raise BadInput(f"{root} has no Docusaurus settings or sidebars for --migrate to read.")
    config.save(root, jsonc.read(root / "site.json") | settings.read(project) | _layout(root, project, project.static))
    return warnings


def _converted(doc: Doc, project: Project, files: dict[str, Path]) -> str:
    def moved(url: str) -> str:
        url = settings.address(project, url)
        if re.match(r"#|//|[a-zA-Z][\w+.-]*:", url):
            return url
        path, mark, fragment = url.partition("#")
        name = join(posixpath.dirname(doc.name), unquote(path))
        if name not in files:
            name = re.sub(r"^(\.\./)+(website/)?static/", "", name)
        return quote(relative(re.sub(r"\.mdx$", ".md", name), doc.name)) + mark + fragment if name in files else url

    text = mdx.relink(content.reduced(doc.name, doc.text, project.files, project.warnings), moved)
    front = {key: value for key, value in doc.front.items() if key != "slug"}
    if Page(doc.name, doc.place, "", "").route != doc.route:
        front["slug"] = "/" + doc.route
    heading = f"---\n{yaml.safe_dump(front, allow_unicode=True, sort_keys=False, width=1000)}---\n\n" if front else ""
    return heading + text.strip("\n") + "\n"


def _layout(root: Path, project: Project, *more: Path) -> dict[str, Any]:
    """Settings that publish only the documents, from where they are."""
    if not project.docs.is_relative_to(root):
        raise BadInput(f"The documents are in {project.docs}, outside {root}.", "Use `jolli convert --output DIR`.")
    if project.docs == root:
        return {}
    kept = [path.relative_to(root) for path in (project.docs, *more) if path.is_relative_to(root) and path.is_dir()]
    steps = sorted({step for path in kept for step in (path, *path.parents[:-1])})
    exclude = [
        line for step in steps for line in [f"!/{step.as_posix()}", *[f"/{step.as_posix()}/*"] * (step not in kept)]
    ]
    return {"pathMappings": {path.as_posix(): "/" for path in kept}, "exclude": ["/*", *exclude]}


def _back_up(source: Path) -> Path:
    backup = source.with_name(f"{source.name}.backup-{time.strftime('%Y%m%d-%H%M%S')}")
    shutil.copytree(source, backup, symlinks=True, ignore=shutil.ignore_patterns("node_modules", ".git"))
    return backup


def _write(target: Path, files: dict[str, bytes | Path]) -> None:
    for name, data in files.items():
        if data != (path := target / name):
            if not path.parent.resolve().is_relative_to(target):
                raise BadInput(f"{path.parent} links out of {target}.", "Use --output.")
            if path.is_symlink():
                path.unlink()
            write_atomic(path, data if isinstance(data, bytes) else data.read_bytes(), durable=False)


def _remove(source: Path, paths: list[Path | None]) -> None:
    """Only what the backup holds."""
    for path in paths:
        if path and path.parent.resolve().is_relative_to(source):
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                while (path := path.parent) != source:
                    os.rmdir(path)
