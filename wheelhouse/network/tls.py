"""Whose certificates to believe, and which to show."""

import contextlib
import os
import ssl
import sys
import threading
from pathlib import Path

from wheelhouse.errors import UsageError
from wheelhouse.host.pip import pip_file
from wheelhouse.job.network_options import NetworkOptions

_HAS_TRUST_STORE = sys.platform in ("win32", "darwin")
# For a Python whose OpenSSL was built to look elsewhere.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


class Contexts:
    def __init__(self, options: NetworkOptions) -> None:
        self._options = options
        self._shared: dict[bool, ssl.SSLContext] = {}
        self._lock = threading.Lock()

    def get(self, *, verify: bool) -> ssl.SSLContext:
        # Handshakes wait in turn on a context of truststore's. OpenSSL's own is slow to fill, and safe to share.
        if verify and _HAS_TRUST_STORE:
            return self._new(verify=True)
        with self._lock:
            if verify not in self._shared:
                self._shared[verify] = self._new(verify=verify)
            return self._shared[verify]

    def _new(self, *, verify: bool) -> ssl.SSLContext:
        context = _verifying(self._options.cert) if verify else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.set_alpn_protocols(["http/1.1"])
        if own := self._options.client_cert:
            try:
                # An empty password, so that a background thread never prompts.
                context.load_cert_chain(own, self._options.client_key, password="")
            except OSError as error:
                hint = "It must be one PEM file with the certificate and its unencrypted key."
                raise UsageError(f"cannot use the client certificate {own}: {error.strerror}", hint=hint) from None
        return context


def _verifying(cert: Path | None) -> ssl.SSLContext:
    """Create a TLS context that trusts what pip trusts: the system, pip's own list, and --cert."""
    context: ssl.SSLContext
    if _HAS_TRUST_STORE:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:  # here truststore would read the same files again for each connection
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.set_default_verify_paths()
        if not ssl.get_default_verify_paths().cafile:
            with contextlib.suppress(OSError, StopIteration):
                context.load_verify_locations(next(filter(os.path.isfile, _SYSTEM_BUNDLES)))
    with contextlib.suppress(OSError, ValueError):
        context.load_verify_locations(cadata=(pip_file("_vendor/certifi/cacert.pem") or b"").decode("ascii", "ignore"))
    if cert:
        try:
            context.load_verify_locations(*((None, cert) if os.path.isdir(cert) else (cert, None)))
        except OSError as error:
            hint = "It must be a PEM file of certificates; -v shows where the setting came from."
            raise UsageError(f"cannot use the certificates in {cert}: {error.strerror}", hint=hint) from None
    return context
