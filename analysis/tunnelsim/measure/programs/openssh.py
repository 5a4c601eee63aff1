"""`ssh`: OpenSSH's `ssh -N -w`, with an sshd of the guest's own."""

from __future__ import annotations

from tunnelsim.measure.guest.experiment import KIT, LayerEnd
from tunnelsim.measure.packages import Tool
from tunnelsim.measure.programs.program import Place, Program

_SSHD = Tool("sshd", "openssh-server")
_OPTIONS = {"cipher": "Ciphers", "mac": "MACs", "keyExchange": "KexAlgorithms"}


class OpenSsh(Program):
    """Neither end reads a configuration file."""

    tools = (Tool("ssh", "openssh-client", "-V", r"OpenSSH_([^\s,]+)", "openssh"), _SSHD)

    def end_at(self, place: Place) -> LayerEnd:
        """As `Program.end_at`."""
        security = place.tunnel / "security"
        options = {option: security.text(name) for name, option in _OPTIONS.items() if security.is_chosen(name)}
        if options.get("Ciphers") == "none":
            security.refuse("cipher", "OpenSSH always encrypts")
        if security.is_chosen("rekeyBytes") and security.number("rekeyBytes") > 0:
            options["RekeyLimit"] = f"{security.number('rekeyBytes'):.0f}"
        if place.end == "server":
            # It starts itself again for each connection, and so insists on its full path.
            command = [_SSHD.path or _SSHD.name, "-D", "-e", "-f", "/dev/null", "-h", f"{KIT}/ssh"]
            options |= {"PermitTunnel": "yes", "StrictModes": "no", "AuthorizedKeysFile": f"{KIT}/ssh.pub"}
        else:
            command = [
                "ssh",
                place.outside.address_of("server"),
                "-N",
                "-w",
                f"{place.layer}:{place.layer}",
                "-F",
                "none",
                "-i",
                f"{KIT}/ssh",
            ]
            options |= {"StrictHostKeyChecking": "accept-new", "UserKnownHostsFile": "/run/known_hosts"}
            options |= {"GlobalKnownHostsFile": "none", "BatchMode": "yes", "ExitOnForwardFailure": "yes"}
        options["Port"] = str(place.port)
        return self.behind_tun_device(place, [*command, *(f"-o{name}={value}" for name, value in options.items())])
