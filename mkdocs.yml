site_name: EPIC Bench
site_dir: build/site
theme:
  name: material
  font: false  # It would be fetched.
  features: [content.code.copy, navigation.sections]
plugins:
  - offline  # So that the site also works from a folder, with no server.
  - search:
      # An option is one word, with all its dashes, so nothing is split at a dash or trimmed.
      separator: '[\s,;:!?=\[\](){}"`/|]+|\.(?!\d)|&[lg]t;'
      pipeline: []
extra:
  polyfills: [javascripts/iframe-worker.js]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  omitted_files: warn
  anchors: warn
nav:
  - A first score: index.md
  - Guides:
      - Participants: participants.md
      - Model authors: model-authors.md
      - recipes.md
      - large-runs.md
      - methods.md
      - Labs: labs.md
      - Organisers: organisers.md
      - closed-challenge.md
  - Results:
      - metrics.md
      - leaderboard.md
      - diagnosis.md
      - analysis.md
      - advice.md
  - Reference:
      - glossary.md
      - commands.md
      - api.md
      - formats.md
      - scoring.md
      - game-modules.md
      - performance.md
      - architecture.md
  - The workflow:
      - parameters.md
      - outputs.md
      - assess-dir.md
      - clusters.md
      - openebench.md
