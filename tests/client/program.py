"""A robot's program, run by the exit tests: `program.py ADDRESS STYLE`. It prints each forward speed."""

import multiprocessing
import os
import signal
import sys
import threading
import time

from pilotage_client import Robot
from tests.client.bench import BODY, CAMERA, DEPTH

address, style = sys.argv[1:]
ending = threading.Event()


def drive(command):
    os.write(1, f"{command.forward_mps}\n".encode())


def run():
    with Robot(address, name="rover", body=BODY, camera=CAMERA, drive=drive) as robot:
        if "fork" in style:
            child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[30])
            child.start()
            time.sleep(0.2)
            child.terminate()
            child.join()
        while not ending.is_set():
            robot.send(DEPTH)
            time.sleep(0.02)


signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_IGN if style == "nohup" else signal.SIG_DFL)
if style == "own-handler":
    signal.signal(signal.SIGTERM, lambda *_: ending.set())
if "thread" in style:
    threading.Thread(target=run, daemon=True).start()
    sys.stdin.read()
else:
    run()
