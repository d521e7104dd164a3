"""A real SMTP server that demands TLS and a sign-in. It appends what it accepts to a file, as Python's email reads it.

Arguments: certificate, key, password, the file, the TLS port, the STARTTLS port.
"""

import asyncio
import base64
import json
import ssl
import sys
from email import message_from_bytes, policy

from aiosmtpd.smtp import SMTP, AuthResult

certificate, key, password, record, tls_port, starttls_port = sys.argv[1:]

SWITCHED_OFF = "535 5.7.139 Authentication unsuccessful, SmtpClientAuthentication is disabled for the Tenant."


class Handler:
    async def auth_XOAUTH2(self, server, arguments):
        if base64.b64decode(arguments[1]).startswith(b"user=switched-off\x01"):
            return AuthResult(success=False, handled=False, message=SWITCHED_OFF)
        if base64.b64decode(arguments[1]).startswith(b"user=me\x01auth=Bearer good-"):
            return AuthResult(success=True)
        answer = await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False, message=None if answer == b"" else "501 Send an empty line")

    async def handle_MAIL(self, server, session, envelope, address, options):
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        if "spam@example.test" in envelope.rcpt_tos:
            return "554 5.7.1 Looks like spam"
        bodies = {kind: message.get_body([kind]) for kind in ("plain", "html")}
        accepted = {
            "from": envelope.mail_from,
            "recipients": envelope.rcpt_tos,
            "raw": envelope.content.decode(),
            "headers": {name.lower(): str(value).strip() for name, value in message.items()},
            "bodies": {kind: part.get_content().replace("\r\n", "\n") for kind, part in bodies.items() if part},
            "files": {part.get_filename(): part.get_payload(decode=True).hex() for part in message.iter_attachments()},
        }
        with open(record, "a", encoding="utf-8") as file:
            print(json.dumps(accepted), file=file)
        if "hangup@example.test" in envelope.rcpt_tos:
            server.transport.abort()
        return "250 OK"


def authenticate(server, session, envelope, mechanism, given):
    return AuthResult(success=given.password == password.encode(), handled=False)


async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    common = {"authenticator": authenticate, "hostname": "smtp.example.test", "enable_SMTPUTF8": True}
    loop = asyncio.get_running_loop()
    await loop.create_server(
        lambda: SMTP(Handler(), tls_context=context, require_starttls=True, **common), "127.0.0.1", int(starttls_port)
    )
    await loop.create_server(
        lambda: SMTP(Handler(), auth_require_tls=False, **common), "127.0.0.1", int(tls_port), ssl=context
    )
    await asyncio.Event().wait()


asyncio.run(main())
