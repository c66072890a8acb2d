"""The system call filter, which covers what Landlock does not."""

import contextlib
import ctypes
import errno
import os
import struct

from brain.core.safety.sandbox import kernel

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# Each call's number on those two. A dash means that it has no such call.
_TABLE = """
    add_key 248 217  bpf 321 280  chmod 90 -  chown 92 -  clone 56 220  clone3 435 435  fanotify_init 300 262
    fchmod 91 52  fchmodat 268 53  fchown 93 55  fchownat 260 54  fcntl 72 25  fremovexattr 199 16  fsetxattr 190 7
    futimesat 261 -  io_uring_enter 426 426  io_uring_register 427 427  io_uring_setup 425 425  ioctl 16 29
    ioprio_set 251 30  keyctl 250 219  kill 62 129  lchown 94 -  link 86 -  linkat 265 37  lremovexattr 198 15
    lsetxattr 189 6  migrate_pages 256 238  move_pages 279 239  mq_open 240 180  mq_unlink 241 181  msgctl 71 187
    msgget 68 186  msgrcv 70 188  msgsnd 69 189  open 2 -  open_by_handle_at 304 265  openat 257 56  openat2 437 437
    perf_event_open 298 241  pidfd_send_signal 424 424  prlimit64 302 261  process_vm_readv 310 270
    process_vm_writev 311 271  ptrace 101 117  removexattr 197 14  request_key 249 218  rt_sigqueueinfo 129 138
    rt_tgsigqueueinfo 297 240  sched_setaffinity 203 122  sched_setattr 314 274  sched_setparam 142 118
    sched_setscheduler 144 119  seccomp 317 277  semctl 66 191  semget 64 190  semop 65 193  semtimedop 220 192
    setns 308 268  setpriority 141 140  setxattr 188 5  shmat 30 196  shmctl 31 195  shmget 29 194  socket 41 198
    socketpair 53 199  syslog 103 116  tgkill 234 131  tkill 200 130  truncate 76 45  unlink 87 -  unlinkat 263 35
    unshare 272 97  userfaultfd 323 282  utime 132 -  utimensat 280 88  utimes 235 -  landlock_create_ruleset 444 444
    bind 49 200  connect 42 203  listen 50 201  creat 85 -  mkdir 83 -  mkdirat 258 34  mknod 133 -  mknodat 259 33
    rename 82 -  renameat 264 38  renameat2 316 276  rmdir 84 -  symlink 88 -  symlinkat 266 36  fallocate 285 47
    prctl 157 167
"""
# Later calls, among them new ways to change a file's attributes, are reported missing. Libraries then use older ones.
_FIRST_UNKNOWN = 452

_FORBIDDEN = """add_key request_key keyctl bpf perf_event_open userfaultfd fanotify_init syslog open_by_handle_at ptrace
    process_vm_readv process_vm_writev migrate_pages move_pages setns unshare utime utimes futimesat mq_open mq_unlink
    msgctl msgget msgrcv msgsnd semctl semget semop semtimedop shmat shmctl shmget"""
# Their arguments lie in memory, where a filter cannot look.
_MISSING = "io_uring_setup io_uring_enter io_uring_register clone3 openat2"
_EXTENDED_ATTRIBUTES = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
_METADATA = "chmod fchmod fchmodat chown lchown fchown fchownat utimensat"
_NAMES = """creat mkdir mkdirat mknod mknodat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink
    symlinkat"""
_TUNING = "prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"

ALLOW, _ASK, ERROR = 0x7FFF0000, 0x7FC00000, 0x00050000
_DENY = ERROR | errno.EPERM
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALL = 0xFFFFFFFF
AT_CWD = -100
_NEW_NAMESPACES = 0x7E020000
_TIOCSTI, _TIOCLINUX, _FIOSETOWN, _SIOCSPGRP = 0x5412, 0x541C, 0x8901, 0x8902
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
_INET, _INET6, _UNIX, _STREAM, _SEQPACKET = 2, 10, 1, 1, 5
_SET_DUMPABLE = 4
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32

Rule = tuple[str, int, list[tuple[int, int, int]]]
"""Calls, an action, and the (argument, mask, value) tests that must all hold. The first rule to match counts."""

_INTERNET: list[Rule] = [("socket", ALLOW, [(0, _ALL, family)]) for family in (_INET, _INET6)]
# LibreOffice will not start unless it can listen on a Unix socket. It gets one that is never bound and cannot connect.
_NO_NETWORK: list[Rule] = [
    ("socket", ALLOW, [(0, _ALL, _UNIX), (1, 0xF, _STREAM)]),
    ("bind listen", ERROR | 0, []),
    ("connect", ERROR | errno.EACCES, []),
]


def numbers(machine: str) -> dict[str, int]:
    words, column = _TABLE.split(), 1 + list(ARCHITECTURES).index(machine)
    return {name: int(number) for name, number in zip(words[::3], words[column::3], strict=True) if number != "-"}


def confine(abi: int, *, network: bool, links: bool) -> int:
    """Returns the descriptor on which the broker is asked."""
    rules: list[Rule] = [] if links else [("symlink symlinkat", _DENY, [])]
    rules += _rules(abi, network)
    with contextlib.suppress(OSError):  # A kernel before 5.19 lacks the second flag.
        return install(rules, _NEW_LISTENER | _WAIT_KILLABLE)
    try:
        return install(rules, _NEW_LISTENER)
    except OSError as error:
        raise OSError(error.errno, "system calls cannot be intercepted, as when a container already does") from None


def _rules(abi: int, network: bool) -> list[Rule]:
    rules: list[Rule] = [
        (_FORBIDDEN, _DENY, []),
        (_MISSING, ERROR | errno.ENOSYS, []),
        (_EXTENDED_ATTRIBUTES, ERROR | errno.EOPNOTSUPP, []),
        (f"{_METADATA} {_NAMES} truncate fallocate", _ASK, []),
        ("prctl", ERROR | 0, [(0, _ALL, _SET_DUMPABLE)]),  # The broker must go on reading the caller's memory.
        ("clone", ALLOW, [(0, _NEW_NAMESPACES, 0)]),
        ("clone", _DENY, []),
        *(_INTERNET if network else _NO_NETWORK),
        # A datagram pair could still send to any socket by its name.
        *(("socketpair", ALLOW, [(0, _ALL, _UNIX), (1, 0xF, kind)]) for kind in (_STREAM, _SEQPACKET)),
        ("socket socketpair", ERROR | errno.EACCES, []),
        # Only terminal and socket requests pass. A file system's own can change a file that is open only for reading.
        *(("ioctl", _DENY, [(1, _ALL, request)]) for request in (_TIOCSTI, _TIOCLINUX, _FIOSETOWN, _SIOCSPGRP)),
        *(("ioctl", ALLOW, [(1, 0xFF00, kind)]) for kind in (0x5400, 0x8900)),
        ("ioctl", ERROR | errno.ENOTTY, []),
        ("fcntl", _DENY, [(1, _ALL, _F_SETLEASE)]),
        (_TUNING, ALLOW, [(0, _ALL, 0)]),
        (_TUNING, _ASK, []),
        ("setpriority", ALLOW, [(0, _ALL, 0), (1, _ALL, 0)]),
        ("ioprio_set", ALLOW, [(0, _ALL, 1), (1, _ALL, 0)]),
        ("setpriority ioprio_set", _DENY, []),
    ]
    if abi < kernel.ABI_SCOPES:
        rules += [(_SIGNALS, _ASK, []), ("pidfd_send_signal", ERROR | errno.ENOSYS, [])]
        rules += [("fcntl", _DENY, [(1, _ALL, command)]) for command in (_F_SETOWN, _F_SETOWN_EX)]
    if abi < kernel.ABI_TRUNCATE:
        for name, flags in (("open", 1), ("openat", 2)):
            rules += [(name, _DENY, [(flags, os.O_TRUNC | 3, os.O_TRUNC | mode)]) for mode in (os.O_RDONLY, 3)]
    for name, flags in (("open", 1), ("openat", 2)):  # Reading never waits for the broker.
        rules += [(name, ALLOW, [(flags, os.O_ACCMODE | os.O_CREAT | os.O_TRUNC, 0)]), (name, _ASK, [])]
    return rules


def install(rules: list[Rule], flags: int = 0) -> int:
    machine = os.uname().machine
    known = numbers(machine)
    # Another architecture's calls have other numbers.
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, ARCHITECTURES[machine]), (_RETURN, 0, 0, ERROR | errno.ENOSYS)]
    program += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_UNKNOWN), (_RETURN, 0, 0, ERROR | errno.ENOSYS)]
    bodies: dict[int, list[tuple[int, int, int, int]]] = {}
    for names, action, tests in rules:
        steps = [(_RETURN, 0, 0, action)]
        for argument, mask, value in reversed(tests):
            steps[:0] = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask), (_IF_EQUAL, 0, len(steps), value)]
        for name in names.split():
            if name in known:
                bodies.setdefault(known[name], []).extend(steps)
    for number, body in bodies.items():
        program += [(_IF_EQUAL, 0, len(body) + 1, number), *body, (_RETURN, 0, 0, ALLOW)]
    program.append((_RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    return kernel.call("syscall", known["seccomp"], 1, flags, struct.pack("HP", len(program), ctypes.addressof(code)))
