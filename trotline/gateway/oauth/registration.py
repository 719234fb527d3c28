"""Gets a client id: the entry's own, the address of a metadata document, or a new one (RFC 7591)."""

from msgspec.structs import replace

from trotline import __version__
from trotline.failures import NeedsKey, NotAllowed
from trotline.fetch.messages import post_json
from trotline.gateway.entry import OAuthOptions
from trotline.gateway.oauth.endpoints import Endpoints, complaint, decoded, quoted
from trotline.gateway.oauth.records import Issuer, Login, Registration

BASIC, POST, SIGNED, PUBLIC = "client_secret_basic", "client_secret_post", "private_key_jwt", "none"

_BY_HAND = "Register an app there and give its clientId in the entry's oauth, or put a token in its headers"


def prior_registration(name: str, options: OAuthOptions, issuer: Issuer, last: Login | None) -> Registration:
    if last and last.issuer.issuer != issuer.issuer and not options.issuer:
        raise NotAllowed(
            f"{name} now names the issuer {quoted(issuer.issuer)}, but its clientId belongs to another",
            f"If that is expected, correct the entry and run `trotline logout {name}`",
        )
    method = SIGNED if options.private_key else _with_secret(issuer) if options.client_secret else PUBLIC
    return Registration(options.client_id, None, options.auth_method or method)


async def register(
    endpoints: Endpoints,
    options: OAuthOptions,
    issuer: Issuer,
    redirect_uri: str,
    scopes: tuple[str, ...],
    *,
    on_web: bool,
) -> Registration:
    """Anew for each login: an issuer that has forgotten a client says so only in the browser."""
    if options.client_metadata_url and issuer.client_id_metadata_document_supported:
        return Registration(options.client_metadata_url, None, SIGNED if options.private_key else PUBLIC)
    if not issuer.registration_endpoint:
        raise NeedsKey(f"the issuer of {endpoints.name} does not register clients by itself", _BY_HAND)
    offered = issuer.token_endpoint_auth_methods_supported or ()
    method = next((each for each in (PUBLIC, POST, BASIC) if each in offered), PUBLIC)
    about_us = {
        "client_name": "Trotline",
        "software_version": __version__,
        "application_type": "web" if on_web else "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
        "scope": " ".join(scopes) or None,
    }
    response = await endpoints.send(post_json(issuer.registration_endpoint, about_us))
    if response.status not in (200, 201) or not (client := decoded(response, Registration)):
        raise NeedsKey(f"{endpoints.name} would not register Trotline ({complaint(response)})", _BY_HAND)
    if not client.client_secret:
        return replace(client, token_endpoint_auth_method=PUBLIC)
    assumed = _with_secret(issuer) if method == PUBLIC else method
    return replace(client, token_endpoint_auth_method=client.token_endpoint_auth_method or assumed)


def _with_secret(issuer: Issuer) -> str:
    offered = issuer.token_endpoint_auth_methods_supported or ()
    return POST if POST in offered and BASIC not in offered else BASIC
