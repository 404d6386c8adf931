"""Both server back ends, through their real SDKs, against a loopback server."""

import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from beckmann_agent.models.engines.servers import backend as server_backend
from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.models.status import model_status
from beckmann_agent.settings import ModelSettings, load_settings
from tests.support.model_server import ModelServer, Reply

PROMPT = Prompt("Be brief.", "Why is the sky blue?", 50)
both = pytest.mark.parametrize("api", ["openai", "anthropic"])


@pytest.fixture(autouse=True)
def no_delays(monkeypatch):
    monkeypatch.setattr(server_backend, "_FIRST_DELAY", 0)
    monkeypatch.setattr(server_backend, "_HELD_SECONDS", 0)


@pytest.fixture
def connect(server, open_models):
    return lambda api="openai", **more: open_models(model=server.model_settings(api, **more)).language


@both
@pytest.mark.parametrize("stream", [True, False])
def test_a_reply_is_streamed_and_counted(server, connect, api, stream):
    server.script(Reply("Air scatters blue light.", reasoning="Hmm.", prompt_tokens=12, stream=stream))
    pieces = []
    completion = connect(api).complete(PROMPT, pieces.append)
    assert completion.text == "".join(pieces) == "Air scatters blue light."
    assert len(pieces) == (4 if stream else 1)
    assert server.requests[0].prompt.strip() == "Be brief.\nWhy is the sky blue?"
    assert server.requests[0].body["max_tokens"] == 50
    status = model_status(load_settings(model=server.model_settings(api)))
    assert (status.state, status.calls, status.prompt_tokens, status.completion_tokens) == ("ready", 1, 12, 4)


@both
def test_a_reply_stopped_by_the_limit_says_so(server, connect, api):
    server.script(Reply("Air scatters", cut_off=True))
    assert connect(api).complete(PROMPT).cut_off


@pytest.mark.parametrize("reply", ["The sky is blue.", "the sky is blue.", "blue."])
def test_the_opening_comes_once(server, connect, reply):
    server.script(reply)
    pieces = []
    completion = connect().complete(Prompt("", "Colour?", 9, opening="The sky is"), pieces.append)
    assert completion.text == "".join(pieces) == "The sky is blue."
    assert server.requests[0].prompt.endswith("The sky is")


@both
@pytest.mark.parametrize("status", [429, 500, 529])
def test_passing_faults_are_retried_but_not_for_ever(server, connect, api, status):
    model = connect(api)
    server.script(Reply(status=status), Reply(status=status), "Fine.", Reply(status=status))
    assert model.complete(PROMPT).text == "Fine."
    with pytest.raises(ModelUnavailableError, match=f"answered {status}"):
        model.complete(PROMPT)
    assert len(server.requests) == 6


@both
def test_401_for_ever_backs_off_and_recovers(server, api):
    server.script(Reply(status=401))
    now = 0
    settings = ModelSettings(**server.model_settings(api))
    with closing(server_backend.ServerBackend(settings, lambda *_: None, lambda: now)) as backend:
        for _ in range(360):  # a question every ten seconds for an hour
            now += 10
            with pytest.raises(ModelUnavailableError, match=r"401.*model\.api_key"):
                backend.complete(PROMPT)
        assert len(server.requests) == 8
        server.script("Fine.")
        now += 900
        assert backend.complete(PROMPT).text == "Fine."


def test_a_long_retry_after_is_obeyed_without_waiting(server):
    server.script(Reply(status=429, headers={"Retry-After": "120"}), "Fine.")
    times = [0]
    settings = ModelSettings(**server.model_settings())
    with closing(server_backend.ServerBackend(settings, lambda *_: None, lambda: times[-1])) as backend:
        for now in (0, 119):
            times.append(now)
            with pytest.raises(ModelUnavailableError, match="429"):
                backend.complete(PROMPT)
        times.append(121)
        assert backend.complete(PROMPT).text == "Fine."
    assert len(server.requests) == 2


def test_one_refused_prompt_does_not_hold_up_the_next(server, connect):
    server.script(Reply("context length exceeded", status=400), "Fine.")
    model, settings = connect(), load_settings(model=server.model_settings())
    with pytest.raises(ModelUnavailableError, match="context length exceeded"):
        model.complete(PROMPT)
    assert model_status(settings).state == "failing"
    assert model.complete(PROMPT).text == "Fine."
    assert model_status(settings).last_error == ""


@both
def test_the_key_reaches_the_server_and_nothing_else(server, connect, api, capfd):
    key = "plain-words-of-a-key"
    server.script(Reply(f"Incorrect key: {key} (sk-abc***wxyz)", status=401))
    with pytest.raises(ModelUnavailableError) as raised:
        connect(api, api_key=key).complete(PROMPT)
    assert key in str(server.requests[0].headers)
    settings = load_settings(model=server.model_settings(api))
    assert "401" in model_status(settings).last_error
    stored = b"".join(path.read_bytes() for path in settings.state_dir.iterdir()).decode("latin-1")
    for text in ("".join(traceback.format_exception(raised.value)), stored, *capfd.readouterr()):
        assert key not in text
        assert "wxyz" not in text


@both
def test_ambient_credentials_stay_away_from_a_custom_server(server, connect, api, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"{api.upper()}_{name}", "ambient")
    monkeypatch.setenv(f"{api.upper()}_CUSTOM_HEADERS", "X-Token: ambient\nAuthorization: Bearer ambient")
    connect(api).complete(PROMPT)
    assert "ambient" not in str(server.requests[0].headers)


@both
def test_a_redirect_is_not_followed(server, connect, api):
    with ModelServer() as other:
        server.script(Reply(status=307, headers={"Location": other.url + "/v1/messages"}))
        with pytest.raises(ModelUnavailableError, match="Redirects"):
            connect(api, api_key="a-key").complete(PROMPT)
        assert not other.requests


@both
@pytest.mark.parametrize("reply", [Reply(hang=True), Reply(hang=True, drop_after=2)])
def test_a_silent_server_times_out_once(server, connect, api, reply):
    server.script(reply)
    with pytest.raises(ModelUnavailableError, match=r"model\.timeout"):
        connect(api, timeout=0.2).complete(PROMPT)
    assert server.asked.wait(30)
    assert len(server.requests) == 1


@both
def test_a_dropped_stream_is_retried_only_if_none_of_it_was_shown(server, connect, api):
    dropped = Reply("One two three four.", drop_after=2)
    model, pieces = connect(api), []
    server.script(dropped, "Whole.", dropped, "Whole.")
    assert model.complete(PROMPT).text == "Whole."
    with pytest.raises(ModelUnavailableError, match="broke off"):
        model.complete(PROMPT, pieces.append)
    assert "".join(pieces) == "One two"


@both
@pytest.mark.parametrize(
    "reply", [Reply(None), Reply(" \n"), Reply("", reasoning="Hmm."), Reply("<think>Hmm"), Reply(raw="<h1>Log in</h1>")]
)
def test_no_reply_is_a_failure(server, connect, api, reply):
    server.script(reply)
    pieces = []
    with pytest.raises(ModelUnavailableError):
        connect(api).complete(PROMPT, pieces.append)
    assert not pieces


@pytest.mark.parametrize("text", ["<think> Hmm, so. </think>\n\nBlue light.", "Hmm, so. </think> Blue light."])
def test_reasoning_is_never_shown(server, connect, monkeypatch, text):
    monkeypatch.setattr(server_backend, "_HELD_SECONDS", 60)
    server.script(text)
    pieces = []
    assert connect().complete(PROMPT, pieces.append).text == "".join(pieces) == "Blue light."


def test_reasoning_that_was_shown_fails_the_call_and_is_held_back_next_time(server, connect):
    server.script("Hmm, so. </think> Blue light.")
    model, pieces = connect(), []
    with pytest.raises(ModelUnavailableError, match="reasoning"):
        model.complete(PROMPT, lambda _: None)
    assert model.complete(PROMPT, pieces.append).text == "".join(pieces) == "Blue light."


def test_a_reasoning_model_gets_room_to_reason(server, connect):
    server.script(lambda request: "Blue." if request.body["max_tokens"] > 500 else Reply("", "Hmm", cut_off=True))
    model = connect()
    assert [model.complete(PROMPT).text for _ in range(2)] == ["Blue."] * 2
    assert len(server.requests) == 3


def test_refused_parameters_are_respelt_or_left_out(server, connect):
    def strict(request):
        if "max_tokens" in request.body:
            return Reply("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", status=400)
        return Reply("'temperature' does not support 0.2", status=400) if "temperature" in request.body else "Fine."

    server.script(strict)
    model = connect()
    assert [model.complete(PROMPT).text for _ in range(2)] == ["Fine."] * 2
    assert [request.body.get("max_completion_tokens") for request in server.requests] == [None, 50, 50, 50]


def test_a_cut_prompt_is_noticed(server, connect):
    server.script(Reply(prompt_tokens=2048))
    assert connect().complete(Prompt("", "word " * 3000, 50)).prompt_cut
    assert "OLLAMA_CONTEXT_LENGTH" in model_status(load_settings(model=server.model_settings())).last_error


def test_a_server_that_ignores_the_limit_is_cut_off(server, connect):
    server.script(("x" * 999 + " ") * 200)
    completion = connect().complete(PROMPT)
    assert completion.cut_off
    assert len(completion.text) < 25_000


def test_with_no_name_the_only_model_is_used(server, connect):
    connect(name="").complete(PROMPT)
    assert server.requests[0].body["model"] == "test-model"
    server.models.append("other")
    with pytest.raises(ModelUnavailableError, match=r"test-model, other.*model\.name"):
        connect(name="").complete(PROMPT)


@both
def test_a_stopped_server_is_named(server, connect, api):
    server.close()
    with pytest.raises(ModelUnavailableError, match=f"{server.url}.* cannot be reached"):
        connect(api).complete(PROMPT)


def test_concurrency_is_used_and_not_exceeded(server, connect):
    together = threading.Barrier(3, timeout=30)
    server.script(lambda _: (together.wait(), Reply(delay=0.05))[1])
    model = connect(concurrency=3)
    with ThreadPoolExecutor(9) as pool:
        assert len(list(pool.map(model.complete, [PROMPT] * 9))) == 9
    assert server.peak == 3


def test_closing_ends_running_and_waiting_calls(server, connect):
    server.script(Reply(hang=True))
    model = connect()
    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(model.complete, PROMPT) for _ in range(2)]
        assert server.asked.wait(30)
        model.close()
        assert ["stopped" in str(call.exception(30)) for call in calls] == [True, True]


def test_what_the_listener_raises_reaches_the_caller(connect):
    def enough(_):
        raise BrokenPipeError

    model = connect()
    with pytest.raises(BrokenPipeError):
        model.complete(PROMPT, enough)
    assert model.complete(PROMPT).text


@both
def test_a_loop_is_stopped_without_waiting_for_its_end(server, connect, api):
    server.script(Reply("Well. " + "Air scatters light. " * 50, drop_after=140, hang=True))
    model, pieces = connect(api), []
    completion = model.complete(PROMPT)
    assert (completion.text, completion.cut_off) == ("Well. Air scatters light.", True)
    assert model.complete(PROMPT, pieces.append).text == "".join(pieces)


@both
def test_blank_lines_are_silence_and_the_server_is_hung_up_on(server, connect, api):
    server.script(Reply("Well" + " \n\u2003" * 10, hang=True, drop_after=2))
    with pytest.raises(ModelUnavailableError, match=r"model\.timeout"):
        connect(api, timeout=0.3).complete(PROMPT)
    assert server.hung_up.wait(30)


@both
def test_a_trickle_ends_at_the_deadline(server, connect, api):
    server.script(Reply(" ".join(map(str, range(2000))), pace=0.05))
    with pytest.raises(ModelUnavailableError, match=r"model\.deadline"):
        connect(api, deadline=0.3).complete(PROMPT)


def test_no_retry_is_waited_for_beyond_the_deadline(server, connect):
    server.script(Reply(status=429, headers={"Retry-After": "15"}), "Fine.")
    with pytest.raises(ModelUnavailableError, match="429"):
        connect(deadline=10).complete(PROMPT)


def test_unseen_thinking_is_no_silence(server, connect):
    model = connect("anthropic", timeout=0.5)
    server.script(Reply("Blue.", thinks=0.8))
    assert model.complete(PROMPT).text == "Blue."


@pytest.mark.parametrize(("name", "calls"), [("claude-x", 2), ("behind-a-gateway", 3)])
@pytest.mark.parametrize("thought", [40, 5000])
def test_unseen_thinking_gets_room(server, connect, name, calls, thought):
    def thinker(request):
        left = request.body["max_tokens"] - thought
        return Reply("Air scatters light." if left > 20 else "Air" * (left > 0), thinks=0, cut_off=left <= 20)

    server.script(thinker)
    model = connect("anthropic", name=name)
    assert [model.complete(PROMPT).text for _ in range(2)] == ["Air scatters light."] * 2
    assert len(server.requests) == calls


def test_a_model_that_may_not_write_so_much_gets_less_room(server, connect):
    refusal = Reply("max_tokens: 16434 > 4096, which is the maximum allowed number of output tokens", status=400)
    server.script(lambda request: refusal if request.body["max_tokens"] > 4096 else "Blue.")
    model = connect("anthropic", name="claude-old")
    assert [model.complete(PROMPT).text for _ in range(2)] == ["Blue."] * 2
    assert len(server.requests) == 3


@pytest.mark.parametrize("window", [0, 4096])
def test_room_to_reason_stays_within_the_servers_window(server, connect, window):
    def vllm(request):
        if len(request.prompt.split()) + request.body["max_tokens"] > 4096:
            said = "'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context length is 4096."
            return Reply(said, status=400)
        return "Blue." if request.body["max_tokens"] > 300 else Reply("", "Hmm", cut_off=True)

    server.script(vllm)
    model = connect(window=window)
    assert [model.complete(Prompt("", "why " * size, 50)).text for size in (3000, 3500, 10)] == ["Blue."] * 3
    assert len(server.requests) == (4 if window else 5)


def test_a_local_model_that_reasons_too_long_is_asked_not_to(server, connect):
    server.script(lambda request: "Blue." if "reasoning_effort" in request.body else Reply("", "Hmm", cut_off=True))
    assert connect().complete(PROMPT).text == "Blue."
    server.script(
        Reply("", "Hmm", cut_off=True),
        lambda request: Reply("invalid think value", status=400) if "reasoning_effort" in request.body else "Blue.",
    )
    assert connect().complete(PROMPT).text == "Blue."


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("api", "finish", "said"),
    [("anthropic", "refusal", "declined"), ("openai", "content_filter", "declined"), ("openai", "abort", "broke off")],
)
def test_a_reply_that_was_stopped_is_not_taken_as_whole(server, connect, api, finish, said, stream):
    for text in ("The first step is to", ""):
        server.script(Reply(text, finish=finish, stream=stream))
        with pytest.raises(ModelUnavailableError, match=said):
            connect(api).complete(PROMPT)


def test_a_spend_limit_is_named_and_not_taken_for_a_refused_form(server, connect):
    server.script(Reply("You have reached your specified API usage limits.", status=400))
    with pytest.raises(ModelUnavailableError) as raised:
        connect("anthropic").complete(Prompt("", "Why?", 9, schema={"type": "string"}))
    assert "spend limit" in raised.value.remedy and len(server.requests) == 1


def test_an_embedding_model_does_not_count_as_a_second_one(server, connect):
    server.models.insert(0, "text-embedding-nomic-embed-text-v1.5")
    connect(name="").complete(PROMPT)
    assert server.requests[0].body["model"] == "test-model"
