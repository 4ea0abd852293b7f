site_name: samebits
site_dir: build/site
# The site then also works from the disk, with no server.
use_directory_urls: false

nav:
  - Home: index.md
  - Guide:
      - Installing: install.md
      - guide/same-bits.md
      - guide/kernels.md
      - guide/first-difference.md
      - terms.md
  - Reference:
      - Operations:
          - contract.md
          - recipes/selection.md
          - recipes/sums.md
          - recipes/elementwise.md
          - recipes/storage.md
          - recipes/maths.md
          - recipes/fft.md
          - recipes/matmul.md
          - nn.md
      - PyTorch:
          - torch.md
          - torch/compile.md
          - torch/traces.md
          - clusters.md
          - torch/covered.md
          - torch/layers.md
          - torch/formulas.md
      - The judge:
          - judge.md
          - judge/functions.md
          - judge/bounds.md
          - judge/report.md
          - check.md
          - faults.md
      - The command:
          - judge/command.md
          - judge/files.md
          - judge/text.md
      - cpp.md
  - Python API:
      - Overview: api.md
      - api/samebits.md
      - api/classes.md
      - api/fft.md
      - api/nn.md
      - api/testing.md
      - api/torch.md
      - api/dask.md
  - Project:
      - speed.md
      - platforms.md
      - changelog.md
      - contributing.md
      - architecture.md

hooks:
  - scripts/site_pages.py

theme:
  name: material
  font: false
  features: [navigation.tabs, navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          # The built package has the stub of the compiled module beside the sources.
          paths: [build/dev/python]
          options:
            filters: ["!^_"]
            heading_level: 1
            members_order: [__all__, source]
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_overloads: false
            show_root_heading: true
            show_source: false

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
