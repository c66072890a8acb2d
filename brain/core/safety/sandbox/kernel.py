"""The Linux calls that Python does not wrap: Landlock, capabilities and prctl."""

import ctypes
import os
import stat
import struct

PARENT_DEATH_SIGNAL, CHILD_SUBREAPER, NO_NEW_PRIVILEGES = 1, 36, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
# The first Landlock version to cover each of these.
ABI_TRUNCATE, ABI_SCOPES = 3, 6

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE, _IOCTL_DEV = 1 << 6, 1 << 11, 1 << 14, 1 << 15
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = 0xFFFF & ~(_MAKE_CHAR | _MAKE_BLOCK | _IOCTL_DEV)
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 3
_CAP_DAC_OVERRIDE = 1 << 1

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    result: int = getattr(libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def landlock_abi() -> int:
    try:
        return call("syscall", _CREATE_RULESET, 0, 0, 1)
    except OSError as error:
        raise OSError(error.errno, "Landlock is missing or turned off (it needs Linux 5.13 or later)") from None


def drop_capabilities(*, keep_file_access: bool) -> None:
    """For good: with no new privileges, not even root regains them by starting a program."""
    prctl(NO_NEW_PRIVILEGES, 1)
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    held = ctypes.create_string_buffer(24)
    call("capget", header, held)
    if any(held.raw):  # systemd may forbid the call to a service that holds none
        kept = struct.unpack("6I", held.raw)[1] & _CAP_DAC_OVERRIDE if keep_file_access else 0
        call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def restrict_files(abi: int, readable: list[str], writable: list[str]) -> None:
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
    attributes = struct.pack("3Q", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if abi >= ABI_SCOPES else 0)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in ((readable, _READ), (writable, _WRITE)):
        for path in paths:
            try:
                target = os.open(path, os.O_PATH)
            except OSError:
                continue
            # The paths come resolved, so one that now leads elsewhere has had a link planted in it.
            if os.readlink(f"/proc/self/fd/{target}") == path:  # noqa: PTH115
                fitting = rights if stat.S_ISDIR(os.fstat(target).st_mode) else rights & _OF_A_FILE
                call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", fitting & handled, target), 0)
            os.close(target)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
