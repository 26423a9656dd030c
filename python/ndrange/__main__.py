"""The command line: `ndrange info | demo | icd | run`."""

import argparse
import sys

import ndrange as nd

from . import _demo, _icd, _run
from ._platform import describe_driver_problems

_SUMMARY = ("version", "max_compute_units", "max_work_group_size", "global_mem_size", "local_mem_size")


def _info(arguments: argparse.Namespace) -> None:
    print(f"{nd.Platform().version}\nlibrary: {nd.get_library()}")
    for device in nd.devices():
        print(f"\n{device.kind}: {device.name}")
        for name, value in device.properties.items():
            if arguments.all or name in _SUMMARY:
                print(f"  {name}: {' '.join(map(str, value)) if isinstance(value, tuple) else value}")
    if problems := describe_driver_problems():
        print(problems)


def _register(arguments: argparse.Namespace) -> None:
    if not (arguments.install or arguments.uninstall):
        print(nd.get_library())
        return
    try:
        changed = (_icd.install if arguments.install else _icd.uninstall)(arguments.system)
    except OSError as error:
        sys.exit(f"Cannot change {error.filename}: {error.strerror}." + " --system needs root." * arguments.system)
    print("\n".join(f"{'Wrote' if arguments.install else 'Removed'} {path}" for path in changed) or "Nothing to remove")


def _run_program(arguments: argparse.Namespace) -> None:
    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command or not command[0]:
        arguments.refuse("name the program to run")
    _run.run(command, debug=arguments.debug, gpu=arguments.gpu)


def main() -> None:
    """Run the command that `sys.argv` names."""
    parser = argparse.ArgumentParser(prog="ndrange", description="Run OpenCL kernels on NumPy arrays.")
    commands = parser.add_subparsers(required=True, metavar="command")

    info = commands.add_parser("info", help="list the devices")
    info.add_argument("--all", action="store_true", help="show every property")
    info.set_defaults(run=_info)

    commands.add_parser("demo", help="run some kernels").set_defaults(run=lambda _: _demo.run())

    icd = commands.add_parser("icd", help="print the path of libndrange.so, or register it as an OpenCL driver")
    action = icd.add_mutually_exclusive_group()
    action.add_argument("--install", action="store_true", help="register it in this Python environment")
    action.add_argument("--uninstall", action="store_true", help="remove what --install wrote")
    icd.add_argument("--system", action="store_true", help="do either in /etc/OpenCL/vendors instead")
    icd.set_defaults(run=_register)

    usage = "%(prog)s [--debug] [--gpu] PROGRAM [ARGUMENT ...]"
    run = commands.add_parser("run", usage=usage, help="run an OpenCL program with ndrange as its only driver")
    run.add_argument("--debug", action="store_true", help="report races, uninitialised values and bad accesses")
    run.add_argument("--gpu", action="store_true", help="have the device say that it is a GPU")
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="PROGRAM", help="the program, and its arguments")
    run.set_defaults(run=_run_program, refuse=run.error)

    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
