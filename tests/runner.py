import subprocess
import sys


class PytestRunner:
    """Lets `manage.py test` run the suite, in a process of its own so that it gets the test settings."""

    def __init__(self, failfast=False, **options):
        self.options = ["--ds=tests.settings", *(["--exitfirst"] if failfast else [])]

    def run_tests(self, labels):
        return subprocess.call([sys.executable, "-m", "pytest", *self.options, *labels])
