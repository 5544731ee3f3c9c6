"""A scripted OpenAI-compatible endpoint, as a handler for `tests.server.Server`."""

import json
import re

from tests.server import Reply


def asked(hit):
    """The page's text in a request, and the fields that it asks for."""
    prompt = json.loads(hit.body)["messages"][-1]["content"]
    _, text, fields = re.fullmatch(r"<(page-\w+)>\n(.*)\n</\1>(.*)", prompt, re.DOTALL).groups()
    return text, re.findall(r'^- "(.+?)"', fields, re.MULTILINE)


class Endpoint:
    """`script(text, fields)` gives the answers as a dict, the model's whole reply as a str, or a `Reply`."""

    def __init__(self, script):
        self.script = script

    def __call__(self, hit):
        if hit.path != "/v1/chat/completions":
            return None
        said = self.script(*asked(hit))
        if isinstance(said, Reply):
            return said
        message = {"role": "assistant", "content": said if isinstance(said, str) else json.dumps(said)}
        return {
            "choices": [{"message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10},
        }
