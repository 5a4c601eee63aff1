"""One file for each real program: how the settings of a layer become its command line."""

from __future__ import annotations

from tunnelsim.measure.programs.esp import Esp
from tunnelsim.measure.programs.masque import Masque
from tunnelsim.measure.programs.openssh import OpenSsh
from tunnelsim.measure.programs.openvpn import OpenVpn, UnencryptedOpenVpn
from tunnelsim.measure.programs.program import Program
from tunnelsim.measure.programs.socat import SocatDtls, SocatTls
from tunnelsim.measure.programs.wireguard import WireGuard
from tunnelsim.measure.settings import Refusal, Settings

_BY_SECURITY_AND_CARRIER: dict[tuple[str, str], Program] = {
    ("Tls", "TcpCarrier"): SocatTls(),
    ("Dtls", "UdpCarrier"): SocatDtls(),
    ("OpenVpn", "UdpCarrier"): OpenVpn(),
    ("OpenVpn", "TcpCarrier"): OpenVpn(),
    ("Ssh", "TcpCarrier"): OpenSsh(),
    ("Esp", "IpCarrier"): Esp(),
    ("WireGuard", "UdpCarrier"): WireGuard(),
    ("Quic", "UdpCarrier"): Masque(),
    ("Framing", "TcpCarrier"): UnencryptedOpenVpn(),
}


def program_for(network: Settings, index: int) -> Program:
    """For the client's and the server's `tunnel[index]`. Raises Refusal if there is none."""
    client, server = (network / f"{end}.tunnel[{index}]" for end in ("client", "server"))
    security, carrier = kind = client.type_of("security"), client.type_of("carrier")
    if kind != (server.type_of("security"), server.type_of("carrier")):
        raise Refusal(f"`tunnel[{index}]`: its two ends need the same security and carrier")
    if kind not in _BY_SECURITY_AND_CARRIER:
        network.refuse("layers", f"no real program here runs {security or 'a tunnel without security'} over {carrier}")
    return _BY_SECURITY_AND_CARRIER[kind]
