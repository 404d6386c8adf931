"""Replies held to a schema, through both SDKs."""

import json

import pytest

from beckmann_agent.models.engines.servers import backend as server_backend
from beckmann_agent.models.forms import filled, leaning
from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from tests.support.doubles import ScriptedModel
from tests.support.model_server import Reply

PROMPT = Prompt("Be brief.", "Who moved?", 50)
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string", "maxLength": 9}, "age": {"type": "integer"}},
    "required": ["name"],
}
PEOPLE = {"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/person"}]}, "$defs": {"person": PERSON}}
both = pytest.mark.parametrize("api", ["openai", "anthropic"])


@pytest.fixture
def connect(server, open_models, monkeypatch):
    monkeypatch.setattr(server_backend, "_FIRST_DELAY", 0)
    return lambda api="openai": open_models(model=server.model_settings(api)).language


def enforced(request):
    form = request.body.get("response_format", {}).get("json_schema") or request.body.get("output_config", {}).get(
        "format"
    )
    return form and form["schema"]


@both
def test_the_server_gets_a_strict_schema_and_the_caller_its_own_shape(server, connect, api):
    server.script('{"value": [{"name": "Zoë", "age": null}, {"name": "Li", "age": 3}]}')
    assert filled(connect(api), PROMPT, PEOPLE) == [{"name": "Zoë"}, {"name": "Li", "age": 3}]
    (sent,) = map(enforced, server.requests)
    person = sent["$defs"]["person"]
    assert (sent["type"], sent["required"], sent["additionalProperties"]) == ("object", ["value"], False)
    assert (person["required"], person["additionalProperties"]) == (["name", "age"], False)
    assert {"type": "null"} in person["properties"]["age"]["anyOf"]
    assert ("maxLength" in person["properties"]["name"]) == (api == "openai")


@both
@pytest.mark.parametrize(("status", "remembered"), [(400, True), (422, True), (501, True), (500, False)])
def test_a_server_that_refuses_schemas_is_asked_in_words(server, connect, api, status, remembered):
    server.script(lambda request: Reply("Unavailable.", status=status) if enforced(request) else '{"name": "Li"}')
    model = connect(api)
    assert [filled(model, PROMPT, PERSON) for _ in range(2)] == [{"name": "Li"}] * 2
    assert [bool(enforced(each)) for each in server.requests] == [True, False, *[True] * (not remembered), False]
    assert json.dumps(PERSON) in server.requests[1].prompt


def test_a_refusal_of_something_else_is_not_held_against_schemas(server, connect):
    server.script(*[Reply("The prompt is too long.", status=400)] * 2, '{"name": "Li"}')
    model = connect()
    with pytest.raises(ModelUnavailableError, match="too long"):
        filled(model, PROMPT, PERSON)
    filled(model, PROMPT, PERSON)
    assert enforced(server.requests[-1])


@both
def test_free_keys_are_not_closed_off(server, connect, api):
    server.script('{"a": 1}')
    assert filled(connect(api), PROMPT, {"type": "object", "additionalProperties": {"type": "integer"}}) == {"a": 1}
    assert not enforced(server.requests[0])


@pytest.mark.parametrize(
    "reply",
    ['```json\n{"name": "Li"}\n```', 'Here it is: {"name": "Li"}.', '<think>{"name": "Bo"}</think>{"name": "Li"}'],
)
def test_json_is_found_in_what_a_model_puts_around_it(server, connect, reply):
    server.script(reply)
    assert filled(connect(), PROMPT, PERSON) == {"name": "Li"}


@pytest.mark.parametrize(
    "bad",
    ["Li moved.", '{"name": 3}', '{"name": null}', '{"name": "Li", "age": NaN}', Reply('{"name": "L', cut_off=True)],
)
def test_a_misfit_is_tried_once_more_and_never_shown(server, connect, bad):
    server.script(bad, '{"name": "Li"}', bad)
    model, shown, prompt = connect(), [], Prompt("", "Who?", 50, schema=PERSON)
    assert model.complete(prompt, shown.append).text == '{"name": "Li"}'
    assert "rejected" in server.requests[-1].prompt
    server.requests.clear()
    with pytest.raises(ModelUnavailableError, match="did not fit"):
        model.complete(prompt, shown.append)
    assert (len(server.requests), shown) == (2, ['{"name": "Li"}'])


@pytest.mark.parametrize("reply", ['{"value": "no"}', '"no"', "No.", "**no**"])
def test_a_choice_is_one_of_the_options(server, connect, reply):
    server.script(reply)
    assert leaning(connect(), PROMPT, "yes", "no") < 0


def test_any_model_is_held_to_the_options():
    with pytest.raises(ModelUnavailableError):
        leaning(ScriptedModel("Not yes, I think."), PROMPT, "yes", "no")


def test_a_form_may_repeat_a_value(server, connect):
    server.script(json.dumps({"value": ["unchanged"] * 40}))
    assert filled(connect(), PROMPT, {"type": "array", "items": {"type": "string"}}) == ["unchanged"] * 40


def test_a_form_is_filled_through_a_daemon(server, open_models):
    server.script("Hmm.", '{"value": "yes"}', "Hmm.")
    open_models(daemon=True, model=server.model_settings(api_key="daemon")).start()
    client = open_models(model=server.model_settings()).language
    assert leaning(client, PROMPT, "yes", "no") > 0
    with pytest.raises(ModelUnavailableError, match="did not fit"):
        leaning(client, PROMPT, "yes", "no")
    assert [each.headers["authorization"] for each in server.requests if enforced(each)] == ["Bearer daemon"] * 4
