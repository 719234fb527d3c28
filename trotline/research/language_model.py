"""The user's own language model, if one is set: Anthropic's API, or any that is like OpenAI's."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from trotline.failures import Blocked, Failure, HttpError, LayoutChanged, NeedsKey, Unavailable
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.messages import Request, Response, post_json
from trotline.settings.part import Part
from trotline_actors.tasks import time_limit

_VENDORS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_THINKING_TOKENS = 2000
"""Each vendor's limit counts a model's reasoning too, which must not use up the room for the reply."""
_BAD_KEY = re.compile(rb"API_KEY_INVALID|valid API key|Incorrect API key")
"""Gemini and xAI answer a bad key with HTTP 400."""
_LONGEST_WAIT = 600
_CHECK_SETTINGS = "Check llm_model, llm_provider and llm_base_url"


class LanguageModelSettings(Part, frozen=True):
    llm_model: str
    llm_provider: str
    llm_base_url: str
    llm_api_key: str


class _Message(msgspec.Struct):
    content: "str | list[_Part] | None" = None


class _Part(msgspec.Struct):
    type: str = ""
    text: str = ""


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class LanguageModel:
    def __init__(
        self, settings: LanguageModelSettings, fetcher: Fetcher, environment: Mapping[str, str]
    ) -> None:
        self._fetcher = fetcher
        self.model = settings.llm_model.strip()
        """The model's name is empty if none is set."""
        by_name = "anthropic" if self.model.lower().startswith("claude") else "openai"
        self.provider: str = by_name if settings.llm_provider == "auto" else settings.llm_provider
        prefix = self.provider.upper()
        usual = environment.get(f"{prefix}_BASE_URL", "").strip() or _VENDORS[self.provider]
        self._base = (settings.llm_base_url or usual).rstrip("/")
        # The vendor's variable holds the key of the endpoint that the vendor's own client would use.
        is_usual = _origin(self._base) == _origin(usual)
        vendors_key = environment.get(f"{prefix}_API_KEY", "") if is_usual else ""
        self._key = (settings.llm_api_key or vendors_key).strip()
        self._is_vendor = _origin(self._base) == _origin(_VENDORS[self.provider])
        # OpenAI's newer models refuse max_tokens, and Ollama ignores max_completion_tokens.
        self._limit_name = "max_completion_tokens" if self._is_vendor else "max_tokens"

    async def complete(self, system: str, prompt: str, *, max_tokens: int) -> str:
        """Raises a `Failure` if the model does. The reply may run past `max_tokens`."""
        if not self.model:
            raise Unavailable("no model is set", "Set llm_model")
        if self._is_vendor and not self._key:
            raise NeedsKey("the model needs a key", f"Set llm_api_key or {self.provider.upper()}_API_KEY")
        if not (self._key.isascii() and self._key.isprintable()):
            raise NeedsKey("the model's key holds characters that no key has", "Copy it again")
        with time_limit(_LONGEST_WAIT, "the model"):
            response = await self._send(system, prompt, max_tokens)
            if response.status == 400 and b"max_completion_tokens" in response.body and not self._is_vendor:
                self._limit_name = "max_completion_tokens"  # OpenAI's models behind another address
                response = await self._send(system, prompt, max_tokens)
        if response.status != 200:
            raise self._failure(response)
        if not (text := _without_thinking(self._text(response))):
            raise Unavailable("the model gave no text", "Try a model that reasons less")
        return self._without_key(text)

    async def _send(self, system: str, prompt: str, max_tokens: int) -> Response:
        request = replace(self._request(system, prompt, max_tokens), trusted=True, follow_redirects=False)
        return await self._fetcher.fetch(request, obey_retry_after=False)

    def _request(self, system: str, prompt: str, max_tokens: int) -> Request:
        """No temperature is sent, because reasoning models refuse one."""
        question = {"role": "user", "content": prompt}
        limit = max_tokens + _THINKING_TOKENS
        if self.provider == "anthropic":
            return post_json(
                f"{self._base.removesuffix('/v1')}/v1/messages",
                {"model": self.model, "max_tokens": limit, "system": system, "messages": [question]},
                headers={"anthropic-version": "2023-06-01"} | ({"X-Api-Key": self._key} if self._key else {}),
            )
        return post_json(
            f"{self._base}/chat/completions",
            {
                "model": self.model,
                "messages": [{"role": "system", "content": system}, question],
                self._limit_name: limit,
            },
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
        )

    def _text(self, response: Response) -> str:
        try:
            if self.provider == "anthropic":
                content = msgspec.json.decode(response.body, type=_Message).content
            else:
                content = msgspec.json.decode(response.body, type=_Completion).choices[0].message.content
        except (msgspec.DecodeError, UnicodeDecodeError, IndexError):
            raise LayoutChanged("the model's endpoint gave no completion", _CHECK_SETTINGS) from None
        if isinstance(content, list):
            return "".join(part.text for part in content if part.type == "text")
        return content or ""

    def _failure(self, response: Response) -> Failure:
        cause = f"the model's endpoint answered HTTP {response.status}"
        if response.status in (401, 403) or (response.status == 400 and _BAD_KEY.search(response.body)):
            # Such a message may quote part of the key.
            return NeedsKey(cause, "Check llm_api_key")
        try:
            answer = response.json()
            error = (answer[0] if isinstance(answer, list) else answer)["error"]  # Gemini's is in an array
            message = error["message"] if isinstance(error, dict) else error
            cause += f" ({' '.join(self._without_key(str(message)).split())[:160]})"
        except (msgspec.DecodeError, UnicodeDecodeError, LookupError, TypeError):
            pass
        if response.status == 429 and b"insufficient_quota" in response.body:  # waiting does not help
            return Blocked(cause, "Check the account's credit and spending limit")
        if response.status == 429:
            return Blocked(cause, "Try again later")
        return HttpError(cause, "Try again later" if response.status >= 500 else _CHECK_SETTINGS)

    def _without_key(self, text: str) -> str:
        """Local servers are given a word such as "ollama" for a key, which is no secret."""
        is_word = self._key.isalpha() and len(self._key) <= 6
        return text.replace(self._key, "[key]") if self._key and not is_word else text


def _origin(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url.lower())
    except ValueError:
        return "", url
    return parts.scheme, parts.netloc


def _without_thinking(text: str) -> str:
    """Some templates open the tag themselves, and a reply that was cut never closes it."""
    reply = re.split(r"</think(?:ing)?>", text)[-1]
    return re.split(r"<think(?:ing)?>", reply)[0].strip()
