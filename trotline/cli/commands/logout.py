"""`trotline logout`"""

from argparse import Namespace

from trotline.app import App
from trotline.cli import sign_in
from trotline.cli.output import print_text
from trotline.gateway.oauth.login import log_out
from trotline.gateway.owners import Gateways

_OUTCOMES = {
    "absent": "There was no login to {}.",
    "revoked": "Logged out of {}, and its tokens are revoked.",
    "forgotten": "Logged out of {}. Its tokens could not be revoked: to end them, use your account there.",
}


async def run(app: App, options: Namespace) -> int:
    if sign_in.names_a_site(app, options):
        await sign_in.log_out(app, options)
        return 0
    account = app[Gateways].of(options.owner).named(options.server).account()
    print_text(_OUTCOMES[await log_out(account)].format(account.name))
    return 0
