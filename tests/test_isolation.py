import os
import shutil
import subprocess
import sys

from tests.support.isolation import ROOT


def test_a_child_process_may_not_leave_loopback(tmp_path):
    # Only the audit event is raised, so nothing would be sent even if the hook were missing.
    program = (
        f"import sys, sitecustomize; sitecustomize._LOG = {str(tmp_path / 'strays.log')!r};"
        "sys.audit('socket.getaddrinfo', 'example.com', 80, 0, 0, 0)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "a test tried to reach 'example.com'" in done.stderr
    assert "example.com" in (tmp_path / "strays.log").read_text()


def test_a_second_checkout_tests_its_own_code_and_keeps_the_path_that_it_was_given(tmp_path):
    packages = ["trotline", "actors/trotline_actors", "protocol/trotline_protocol"]
    packages.append("transports/trotline_transports")
    second = tmp_path / "second"
    shutil.copytree(ROOT / "tests/support", second / "tests/support")
    (second / "tests/__init__.py").touch()
    for package in packages:
        (second / package).mkdir(parents=True)
        (second / package / "__init__.py").write_text("print(__file__)")
    (tmp_path / "given.py").write_text("print(__file__)")
    imports = f"import given, {', '.join(os.path.basename(package) for package in packages)}"
    program = (
        f"from tests.support.isolation import isolate; isolate(); {imports}; import subprocess, sys;"
        f"sys.stdout.flush(); subprocess.run([sys.executable, '-P', '-c', {imports!r}])"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=second, env=environment, text=True)
    expected = [tmp_path / "given.py", *(second / package / "__init__.py" for package in packages)]
    assert printed.splitlines() == 2 * list(map(str, expected))
