"""What a tool needs beyond the sandbox."""

from msgspec import Struct


class Needs(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    network: bool = False
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    env: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self != NOTHING

    def listed(self) -> list[str]:
        """Each completes the sentence "it asks to …"."""
        return [
            *["connect to any host, this machine included"] * self.network,
            *(f"read {path}" for path in self.read),
            *(f"read and change {path}" for path in self.write),
            *(f"see the environment variable {name}" for name in self.env),
        ]


NOTHING = Needs()
