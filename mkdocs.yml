site_name: noansatz
site_description: A curve with a trustworthy uncertainty from measurements, with no assumed formula
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            # Our docstrings may describe two arguments in one line.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - index.md
  - Curves:
      - first-fit.md
      - choosing-a-method.md
      - errors.md
      - checking.md
      - prior.md
      - gallery.md
  - Models and methods:
      - models.md
      - inverse-problems.md
      - evidence.md
      - replicas.md
      - reweighting.md
      - closure-tests.md
      - clusters.md
  - Files:
      - reading.md
      - command-line.md
      - run-cards.md
      - saving-and-exporting.md
      - plots-and-reports.md
  - Applications:
      - nucleon.md
      - partons.md
      - events.md
      - events-judging.md
      - events-files.md
      - events-examples.md
  - reference.md
  - figures.md
  - architecture.md
