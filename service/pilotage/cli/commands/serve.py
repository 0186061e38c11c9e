"""`pilotage serve`."""

import argparse
import asyncio
from pathlib import Path

from pilotage.cli.console import Subparsers
from pilotage.cli.process import reserve_cores, run_until_terminated


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("serve", help="run the navigation service")
    parser.add_argument("--http", metavar="HOST:PORT", help="for goals and status (127.0.0.1:8000)")
    parser.add_argument("--stream", metavar="ADDRESS", help="for robots (tcp://127.0.0.1:5555)")
    parser.add_argument("--controller", metavar="NAME", help="the controller that drives")
    parser.add_argument("--device", choices=("cpu",), help="where the kernels run (cpu)")
    parser.add_argument("--trackability", metavar="FILE", type=Path, help="from `train trackability`")
    parser.add_argument("--data", metavar="DIR", type=Path, help="a folder for goals, stops, keys and log")
    parser.add_argument("--secure", action="store_const", const=True, help="keys and tokens on loopback too")
    parser.add_argument("--tls-cert", metavar="FILE", type=Path, help="serve HTTPS with this PEM certificate")
    parser.add_argument("--tls-key", metavar="FILE", type=Path, help="its key, if in a file of its own")
    parser.add_argument("--record", metavar="FILE", type=Path, help="a new MCAP file, or a folder for one")
    parser.add_argument("--log-format", choices=("text", "json"), help="(text)")
    parser.add_argument("--config", metavar="FILE", type=Path, help="settings in TOML")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    reserve_cores()
    from pilotage.runtime.logs import logging_to
    from pilotage.runtime.settings import load_settings

    settings = load_settings(
        options.config,
        http=options.http,
        stream=options.stream,
        controller=options.controller,
        trackability=options.trackability,
        data_dir=options.data,
        log_format=options.log_format,
        secure=options.secure,
        tls_cert=options.tls_cert,
        tls_key=options.tls_key,
    )
    from pilotage.api.server import serving
    from pilotage.lockstep.recorder import recording

    async def serve() -> None:
        async with serving(settings, journal):
            await asyncio.Event().wait()

    with logging_to(settings.data_dir, settings.log_format), recording(options.record) as journal:
        run_until_terminated(serve())
