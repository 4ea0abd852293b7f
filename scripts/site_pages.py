"""An MkDocs hook that puts the README and the changelog, which lie outside docs/, on the site."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent
NAMES_ON_THE_SITE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "LICENSE": "LICENSE"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, name in NAMES_ON_THE_SITE.items():
        text = (ROOT / source).read_text().replace("](docs/", "](").replace('src="docs/', 'src="')
        for old, new in NAMES_ON_THE_SITE.items():
            text = text.replace(f"]({old}", f"]({new}")
        files.append(File.generated(config, name, content=text))
    return files
