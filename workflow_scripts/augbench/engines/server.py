"""Asks an OpenAI-compatible server. The key comes from the environment and is never shown."""

import ipaddress
import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from augbench.common.errors import UserError
from augbench.common.progress import say
from augbench.engines.prompts import FILTERED, Question, Replies, Reply
from augbench.engines.settings import ChatSettings

# Not OPENAI_API_KEY: a study from someone else must not send that key to its own server.
KEY_VARIABLE = "AUGBENCH_LLM_KEY"
ATTEMPTS, FIRST_WAIT, LONGEST_WAIT, TIMEOUT = 7, 0.5, 120, (10, 300)
PASSING = (200, 408, 409, 429)
# These share the status 429 with rate limits, but waiting does not cure them.
OUT_OF_CREDIT = ("insufficient_quota", "credit_balance", "spend_limit", "usage_limit")
#: Some models refuse these. Where a message names two, as not going together, the first is dropped.
OPTIONAL = ("top_p", "temperature", "seed", "max_tokens")
_REFUSAL = re.compile("support|deprecated|unknown|unrecogni|not permitted|cannot both", re.I)
# A model's reasoning counts towards its limit, even where the server does not show it.
REASONING_TOKENS, REASONING_KEYS = 8192, ("reasoning", "reasoning_content")


class Server:
    def __init__(self, settings: ChatSettings) -> None:
        self.settings, self.key = settings, os.environ.get(KEY_VARIABLE, "").strip()
        self.url = str(settings.url).rstrip("/").removesuffix("/chat/completions")
        self.identity = {"url": self.url, "model": settings.model}
        self.stopped = threading.Event()
        #: Learnt from the server's answers: the parameters that it refuses, and whether it reasons.
        self.refused, self.reasons = set[str](), False
        if not (self.key.isascii() and self.key.isprintable()):
            raise UserError(f"{KEY_VARIABLE} holds a line break or other odd character.")
        if self.key and not _is_private(self.url):
            raise UserError(
                f"{self.url} is not encrypted, so {KEY_VARIABLE} is not sent to it. Use https, or "
                "unset the variable."
            )

    def answer(self, questions: Sequence[Question]) -> Replies:
        """After a failure nothing new is asked, but the replies on their way are still yielded."""
        failure = None
        with ThreadPoolExecutor(self.settings.parallel) as pool:
            try:
                rows = {pool.submit(self._ask, one): row for row, one in enumerate(questions)}
                for future in as_completed(rows):
                    failure = failure or future.exception()
                    if not future.exception() and (reply := future.result()):
                        yield [rows[future]], [reply]
            finally:
                self.stopped.set()
        if failure:
            raise failure

    def _ask(self, question: Question) -> Reply | None:
        wait, attempt = 0.0, 0
        while not self.stopped.wait(wait):
            body, wait = self._body(question), 0
            try:
                response = self._post(body)
            except requests.RequestException as error:
                problem = f"did not answer ({type(error).__name__})"
            else:
                if self._adapted(body, response):
                    continue
                if reply := self._reply(response):
                    return reply
                problem, wait = self._passing_problem(response), _asked_wait(response)
                if response.status_code == 200:
                    # The same seed would bring the same nothing.
                    question = question._replace(seed=question.seed + 1)
            if (attempt := attempt + 1) == ATTEMPTS:
                raise self._failure(problem)
            # The seed spreads the waits of requests that failed together.
            wait = max(wait, FIRST_WAIT * 2 ** (attempt - 1) * (1 + question.seed % 100 / 400))
        return None

    def _body(self, question: Question) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        body = {
            "model": self.settings.model,
            "messages": [{"role": "user", "content": question.prompt}],
            limit: question.tokens + REASONING_TOKENS * self.reasons,
            "temperature": self.settings.temperature,
            "top_p": self.settings.top_p,
            "seed": question.seed % 2**31,
        }
        return {name: value for name, value in body.items() if name not in self.refused}

    def _post(self, body: dict[str, Any]) -> requests.Response:
        def signed(request: Any) -> Any:
            """As `auth`, which also keeps requests from sending a password from .netrc."""
            request.headers.update({"Authorization": f"Bearer {self.key}"} if self.key else {})
            return request

        # A redirect would take the user's texts to a server that they did not name.
        options = {"auth": signed, "timeout": TIMEOUT, "allow_redirects": False}
        return requests.post(f"{self.url}/chat/completions", json=body, **options)  # type: ignore[arg-type]

    def _adapted(self, body: dict[str, Any], response: requests.Response) -> bool:
        """Whether the model refused a parameter, which is left out from now on."""
        if response.status_code not in (400, 422) or not _REFUSAL.search(response.text):
            return False
        named = [own for own in OPTIONAL if own in body and re.search(rf"\b{own}\b", response.text)]
        for name in set(named[:1]) - self.refused:
            self.refused.add(name)
            say(f"{self.settings.model} takes no `{name}`, so it is asked without.")
        return bool(named)

    def _reply(self, response: requests.Response) -> Reply | None:
        """None for a failure that asking again may mend, as that must not be stored."""
        if response.status_code != 200:
            is_filtered = response.status_code == 400 and "content_filter" in response.text
            return Reply(FILTERED, True) if is_filtered else None
        try:
            found = response.json()
            message, end = found["choices"][0]["message"], found["choices"][0].get("finish_reason")
            text = (message.get("content") or "").encode(errors="replace").decode()
            counts = (found.get("usage") or {}).get("completion_tokens_details") or {}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("answered with something that is no chat completion") from None
        if end == "content_filter" or message.get("refusal"):
            return Reply(FILTERED, True)
        reply = Reply(text, end != "length")
        reasoned = counts.get("reasoning_tokens") or any(map(message.get, REASONING_KEYS))
        if end == "length" and (reasoned or not reply.answer or reply.answer != text.strip()):
            self.reasons = True
            return None
        return reply if reply.answer else None

    def _passing_problem(self, response: requests.Response) -> str:
        """Raises if waiting would not cure it."""
        status = response.status_code
        body = response.text.replace(self.key, "[key]") if self.key else response.text
        without = " without a whole reply" * (status == 200)
        problem = f"answered {status}{without}: {' '.join(body.split())[:300]}"
        passes = (status in PASSING or status >= 500) and _asked_wait(response) <= LONGEST_WAIT
        if not passes or any(code in body for code in OUT_OF_CREDIT):
            raise self._failure(problem)
        return problem

    def _failure(self, problem: str) -> UserError:
        self.stopped.set()
        return UserError(
            f"{self.url} {problem}\nCheck `url`, `model` and {KEY_VARIABLE}. The replies so far "
            "are stored, and the same command goes on from there."
        )


def _asked_wait(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _is_private(url: str) -> bool:
    parts = urlsplit(url)
    if parts.scheme == "https" or parts.hostname == "localhost":
        return True
    try:
        return ipaddress.ip_address(str(parts.hostname)).is_loopback
    except ValueError:
        return False
