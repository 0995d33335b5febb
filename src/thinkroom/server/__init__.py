"""`serve`: plans and models behind OpenAI's API. Only `options` may be imported without the extra `serve`."""
