"""Talk to the Hub. The token comes from the hub login or HF_TOKEN, and is never handled here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import validate_repo_id


@contextmanager
def _clear_errors(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client wraps what its HTTP library raises in several ways
        refusal = next((each for each in (error, error.__cause__) if isinstance(each, HfHubHTTPError)), None)
        status = refusal.response.status_code if refusal is not None else None
        if status in (401, 403):
            raise PermissionError(
                f"The Hub refused the token for {repository} (HTTP {status}). "
                "Run `hf auth login` with a token that may write there."
            ) from error
        raise ConnectionError(
            f"The Hub did not take {repository} ({f'HTTP {status}' if status else type(error).__name__}). "
            "The local model is unchanged: check the connection, then run `amr push` again."
        ) from error


def check_token(repository: str) -> str:
    """Fail early if an upload is bound to. Returns the repository's name with its owner."""
    validate_repo_id(repository)
    if not get_token():
        raise PermissionError("Expected a Hugging Face token, found none. Run `hf auth login`, or set HF_TOKEN.")
    with _clear_errors(repository):
        account = HfApi().whoami()
    if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise PermissionError(
            "Expected a token that may write, found a read-only one. Run `hf auth login` with another."
        )
    return repository if "/" in repository else f"{account['name']}/{repository}"


def upload(folder: Path, repository: str, private: bool) -> str:
    """One commit of every file in `folder`. `private` applies to a new repository. Returns the commit's address."""
    api = HfApi()
    with _clear_errors(repository):
        api.create_repo(repository, private=private, exist_ok=True)
        files = [CommitOperationAdd(file.name, file) for file in sorted(folder.iterdir())]
        return api.create_commit(repository, files, commit_message="Upload AMR sarcasm detector").commit_url
