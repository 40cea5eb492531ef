"""Asks an OpenAI-compatible server. The key comes from the environment and is never shown."""

import ipaddress
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from augbench.common.errors import UserError
from augbench.engines.chat import Question, Replies, Reply
from augbench.engines.settings import ChatSettings

# Not OPENAI_API_KEY: a study from someone else must not send that key to its own server.
KEY_VARIABLE = "AUGBENCH_LLM_KEY"
ATTEMPTS, FIRST_WAIT, LONGEST_WAIT, TIMEOUT = 7, 0.5, 120, (10, 300)
PASSING = (408, 409, 429)
# These share the status 429 with rate limits, but waiting does not cure them.
OUT_OF_CREDIT = ("insufficient_quota", "credit_balance", "spend_limit", "usage_limit")


class Server:
    def __init__(self, settings: ChatSettings) -> None:
        self.settings, self.key = settings, os.environ.get(KEY_VARIABLE, "").strip()
        self.url = str(settings.url).rstrip("/").removesuffix("/chat/completions")
        self.identity = {"url": self.url, "model": settings.model}
        self.stopped = threading.Event()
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
        wait = 0.0
        for attempt in range(ATTEMPTS):
            if self.stopped.wait(wait):
                return None
            # The seed spreads the waits of requests that failed together.
            wait = FIRST_WAIT * 2**attempt * (1 + question.seed % 100 / 400)
            try:
                response = self._post(question)
            except requests.RequestException as error:
                problem = f"did not answer ({type(error).__name__})"
                continue
            if response.status_code == 200:
                return self._reply(response)
            body = response.text.replace(self.key, "[key]") if self.key else response.text
            problem = f"answered {response.status_code}: {' '.join(body.split())[:300]}"
            wait = max(wait, _asked_wait(response))
            passes = response.status_code in PASSING or response.status_code >= 500
            if not passes or wait > LONGEST_WAIT or any(code in body for code in OUT_OF_CREDIT):
                break
        raise self._failure(problem)

    def _post(self, question: Question) -> requests.Response:
        # OpenAI's newer models refuse the name that other servers know.
        openai = urlsplit(self.url).hostname == "api.openai.com"
        body = {
            "model": self.settings.model,
            "messages": [{"role": "user", "content": question.prompt}],
            "max_completion_tokens" if openai else "max_tokens": question.tokens,
            "temperature": self.settings.temperature,
            "top_p": self.settings.top_p,
            "seed": question.seed % 2**31,
        }

        def signed(request: Any) -> Any:
            """As `auth`, which also keeps requests from sending a password from .netrc."""
            request.headers.update({"Authorization": f"Bearer {self.key}"} if self.key else {})
            return request

        # A redirect would take the user's texts to a server that they did not name.
        options = {"auth": signed, "timeout": TIMEOUT, "allow_redirects": False}
        return requests.post(f"{self.url}/chat/completions", json=body, **options)  # type: ignore[arg-type]

    def _reply(self, response: requests.Response) -> Reply:
        try:
            choice = response.json()["choices"][0]
            text = (choice["message"].get("content") or "").encode(errors="replace").decode()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("answered with something that is no chat completion") from None
        return Reply(text, choice.get("finish_reason") != "length")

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
