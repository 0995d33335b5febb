- id: thinkroom-lint
  name: thinkroom lint
  description: Find words in prompts whose referent can shift between the stages of an LLM pipeline.
  entry: thinkroom lint
  language: python
  types: [text]
  files: (?i)\.(txt|md|mdx|mdc|markdown|prompty?|j2|jinja2?|tmpl|tpl|template|hbs|mustache|jsonl?|ndjson|ya?ml|toml|py)$
  exclude: (?i)(^|/)(readme|changelog|contributing|licen[sc]e)\b[^/]*$|(^|/)docs?/(?!.*prompts/).*\.(md|mdx|markdown|txt)$
