"""`tls` and `dtls`: socat, which joins a TUN device to an OpenSSL connection."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import NoReturn

from tunnelsim.measure.guest.experiment import KIT, LayerEnd, peer_of
from tunnelsim.measure.kit import NAMES
from tunnelsim.measure.packages import OPENSSL, Tool
from tunnelsim.measure.programs.program import Place, Program

_STAND_INS = {"TLS_DHE_DSS_WITH_CAMELLIA_256_CBC_SHA256": "TLS_RSA_WITH_CAMELLIA_256_CBC_SHA256"}
"""For MultiTLS's third suite, which Debian's OpenSSL lacks. The records have the same size."""

_ONLY_TLS_1_3_SUITE = "TLS_AES_256_GCM_SHA384"  # socat has no option for the others
_KEYS = {"ECDSA": "ec", "RSA": "rsa", "any": "ec"}
_DATAGRAM_HEADERS = 8 + 13  # UDP and a DTLS record
_AEAD_BYTES = {"CHACHA20/POLY1305": 16, "AESGCM": 24, "ARIAGCM": 24, "AESCCM": 24, "AESCCM8": 16}
_MAC_BYTES = {"MD5": 16, "SHA1": 20, "SHA256": 32, "SHA384": 48}
_BLOCK_BYTES = 16


@dataclass(frozen=True)
class _Suite:
    name: str
    key: str
    cipher: str
    mac: str

    def plaintext_in(self, room: int) -> int:
        """The most that a record's body of this size holds. A CBC suite has an IV, padding and then its MAC."""
        if self.cipher in _AEAD_BYTES:
            return room - _AEAD_BYTES[self.cipher]
        room -= _MAC_BYTES[self.mac]
        return room if self.cipher == "None" else room // _BLOCK_BYTES * _BLOCK_BYTES - _BLOCK_BYTES - 1


@cache
def _suites() -> dict[str, _Suite]:
    """Those of the installed OpenSSL for which there is a key, by IANA's names and by its own."""
    listing = OPENSSL.output("ciphers", "-stdname", "ALL:COMPLEMENTOFALL:@SECLEVEL=0")
    row = r"(\S+) +- (\S+) +\S+ +Kx=(?:ECDH|RSA|any) +Au=(ECDSA|RSA|any) +Enc=([^( ]+)\S* +Mac=(\S+)"
    rows = (found for found in re.findall(row, listing) if found[4] in _MAC_BYTES or found[3] in _AEAD_BYTES)
    return {name: _Suite(own, _KEYS[key], *rest) for iana, own, key, *rest in rows for name in (iana, own)}


def _refuse_suite(place: Place, reason: str) -> NoReturn:
    """Names the suite as the study has set it."""
    place.tunnel.refuse("suite" if place.tunnel.is_chosen("suite") else "security.suite", reason)


class _Socat(Program):
    tools = (Tool("socat", "socat", "-V", r"socat version (\S+)"), OPENSSL)

    def _end_at(self, place: Place, listen: str, connect: str, options: str) -> LayerEnd:
        key = self._suite(place).key
        address = f"{listen}:{place.port}" if place.end == "server" else f"{connect}:{place.server}"
        address += f",pf=ip{place.outside.ip_version}"
        address += f",commonname={NAMES['server']},no-sni" * (place.end == "client")
        address += f",cert={KIT}/{place.end}-{key}.pem,cafile={KIT}/{peer_of(place.end)}-{key}.crt{options}"
        device = f"TUN,tun-name={place.device}{',iff-no-pi' * (self._header_size(place) == 0)}"
        return self.behind_tun_device(place, ["socat", address, device])

    def _suite(self, place: Place) -> _Suite:
        place.tunnel.accept("suite")
        name = place.tunnel.text("security.suite").upper()
        suite = _suites().get(_STAND_INS.get(name, name))
        if suite is None or (suite.name.startswith("TLS_") and name != _ONLY_TLS_1_3_SUITE):
            _refuse_suite(place, "socat cannot choose it with this OpenSSL and a key of RSA or ECDSA")
        return suite

    def _cipher_option(self, place: Place) -> str:
        suite = self._suite(place)
        return f",cipher='{suite.name}:@SECLEVEL=0'" if suite.cipher == "None" else f",cipher={suite.name}"

    def _header_size(self, place: Place) -> int:
        if (size := int(place.tunnel.number("payload.headerSize"))) not in {-1, 0, 4}:
            place.tunnel.refuse("payload.headerSize", "a TUN device puts 4 bytes before a packet, or none")
        return 4 if size else 0


class SocatTls(_Socat):
    """The suite is the model's, because the layer stands for MultiTLS, which chooses one."""

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        is_tls_1_3 = self._suite(place).name == _ONLY_TLS_1_3_SUITE
        options = "" if is_tls_1_3 else f"{self._cipher_option(place)},openssl-max-proto-version=TLS1.2"
        return self._end_at(place, "openssl-listen", "openssl-connect", options)


class SocatDtls(_Socat):
    """socat leaves the device's MTU to its user, who lowers it here as `followsPathMtu` does in the model."""

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        if self._suite(place).name == _ONLY_TLS_1_3_SUITE:
            _refuse_suite(place, "socat has no DTLS 1.3")
        return self._end_at(place, "openssl-dtls-server", "openssl-dtls-client", self._cipher_option(place))

    def mtu(self, place: Place) -> int:
        """As `Program.mtu`."""
        if not place.tunnel.flag("payload.followsPathMtu"):
            return super().mtu(place)
        room = place.mtu_below - place.outside.header_bytes - _DATAGRAM_HEADERS
        return self.mtu_within(place, self._suite(place).plaintext_in(room) - self._header_size(place))
