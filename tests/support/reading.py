"""Ways to read and compare streams of events."""

import json
from contextlib import closing

import pytest

from turnkeep.client import ApiError


def frames(response):
    """The events of a raw server-sent event response, as JSON values."""
    cursor = None
    for line in response.iter_lines():
        if line.startswith("id: "):
            cursor = int(line[4:])
        elif line.startswith("data: "):
            event = json.loads(line[6:])
            assert event["cursor"] == cursor
            yield event


def until(events, kind, text=None):
    """Read up to and including the first event of this type, and with this text if one is given."""
    seen = []
    for event in events:
        seen.append(event)
        if event.type == kind and (text is None or event.text.endswith(text)):
            return seen
    raise AssertionError(f"The stream ended with no {kind}: {seen}")


def whole_log(client, session, after=0):
    """Every event that the session has stored so far."""
    end = client.get_session(session).cursor
    seen = []
    with closing(client.events(session, after=after)) as events:
        while (seen[-1].cursor if seen else after) < end:
            seen.append(next(events))
    return seen


def joined(events):
    """Events in a form that does not depend on how their text was cut into deltas."""
    result = []
    for event in events:
        value = event if isinstance(event, dict) else event.model_dump(mode="json")
        if not value["type"].endswith(".delta"):
            result.append(value)
            continue
        start = value["cursor"] - len(value["text"])
        result += [value | {"cursor": at, "text": each} for at, each in enumerate(value["text"], start + 1)]
    return result


def types(events):
    return [event.type for event in events]


def dialogue(request):
    """What a request to the model holds, apart from its instructions."""
    return [(each["role"], each["content"]) for each in request["messages"] if each["role"] != "system"]


def listed(client, session, *fields):
    turns = client.list_turns(session, limit=200).items
    values = [tuple(getattr(turn, field) for field in fields) for turn in turns]
    return values if len(fields) > 1 else [value for (value,) in values]


def refusal(call, *arguments, **options):
    with pytest.raises(ApiError) as refused:
        call(*arguments, **options)
    return refused.value.status, refused.value.code


def converse(client, session, *prompts):
    return [client.ask(session, prompt).wait() for prompt in prompts]


def asked(request):
    return [text for role, text in dialogue(request) if role == "user"]


def results(request):
    """The tool results in a request to the model."""
    return [text for role, text in dialogue(request) if role == "tool"]


def call_once(client, session, provider, *calls, **options):
    """Have the model make these calls and then say "Done". Returns the answer, ended or at a gate."""
    provider.script(*calls)
    provider.script("Done")
    answer = client.ask(session, "Go", **options)
    answer.wait()
    return answer
