"""Talk to the Hub. The token comes from the hub login or HF_TOKEN, and is never shown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import validate_repo_id

_RETRY = "check the connection"


@contextmanager
def _clear_errors(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client wraps what its HTTP library raises in several ways
        refusal = next((each for each in (error.__cause__, error) if isinstance(each, HfHubHTTPError)), None)
        if refusal is None:  # a card that the Hub finds invalid comes as a ValueError
            reason, advice = (str(error), "fix that") if type(error) is ValueError else (type(error).__name__, _RETRY)
        else:
            status = refusal.response.status_code
            reason = f"HTTP {status}: {refusal.server_message or 'no reason given'}"
            advice = _RETRY if status >= 500 else "log in with `hf auth login`" if status == 401 else "fix that"
        reason = " ".join(reason.replace(get_token() or "hf_", "hf_...").split())
        raise ConnectionError(
            f"The Hub did not take {repository} ({reason}). The local model is unchanged: {advice}, "
            "then run `amr push` again."
        ) from error


def _may_write(account: dict[str, Any], repository: str) -> bool:
    """From what `whoami` tells. The Hub has the last word."""
    owner, token = repository.lower().partition("/")[0], account.get("auth", {}).get("accessToken", {})
    if "fineGrained" in token:
        scopes = [
            scope
            for scope in token["fineGrained"].get("scoped", [])
            if scope["entity"].get("name", owner).lower() in (owner, repository.lower())
        ]
        return any(re.fullmatch(r"repo\..*write", right) for scope in scopes for right in scope["permissions"])
    owners = [account, *(org for org in account.get("orgs", []) if org.get("roleInOrg") != "read")]
    return token.get("role") != "read" and owner in (each["name"].lower() for each in owners)


def check_token(repository: str) -> str:
    """Fail early if an upload is bound to. Returns the repository's name with its owner."""
    validate_repo_id(repository)
    if not get_token():
        raise PermissionError("Expected a Hugging Face token, found none. Run `hf auth login`, or set HF_TOKEN.")
    with _clear_errors(repository):
        account = HfApi().whoami()
    repository = repository if "/" in repository else f"{account['name']}/{repository}"
    if not _may_write(account, repository):
        raise PermissionError(
            f"Expected a token that may write to {repository}, found one of {account['name']} that may not. "
            "Check the name before the slash, or run `hf auth login` with another token."
        )
    return repository


def upload(folder: Path, repository: str, private: bool) -> str:
    """One commit of every file in `folder`. `private` applies to a new repository. Returns the commit's address."""
    api = HfApi()
    with _clear_errors(repository):
        api.create_repo(repository, private=private, exist_ok=True)
        files = [CommitOperationAdd(file.name, file) for file in sorted(folder.iterdir())]
        return api.create_commit(repository, files, commit_message="Upload AMR sarcasm detector").commit_url
