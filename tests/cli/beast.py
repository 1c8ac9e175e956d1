"""Runs the real BEAST 2 with the package that was built."""

import os
import pathlib
import re
import shutil
import unittest
import zipfile

from program import BUILD, ProgramTest, read_columns

PACKAGES = sorted(BUILD.glob("Stemcrown.v*.zip"))
JARS = ":".join(
    str(jar)
    for pattern in ("beast2-mcmc/*.jar", "java/javafx-*.jar", "java/colt.jar", "java/beagle.jar")
    for jar in sorted(pathlib.Path("/usr/share").glob(pattern))
)


@unittest.skipUnless(PACKAGES and shutil.which("beast2-mcmc"), "built without STEMCROWN_BEAST")
class BeastTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.package = self.folder / "packages" / "Stemcrown"
        with zipfile.ZipFile(PACKAGES[-1]) as archive:
            archive.extractall(self.package)
        settings = self.folder / ".beast" / "2.7"
        settings.mkdir(parents=True)
        (settings / "beauti.properties").write_text("package.update.status=DO_NOT_CHECK\n")
        self.process = None

    def java(self, *command):
        self.process = self.call(
            "env",
            "-u",
            "DISPLAY",
            f"JAVA_TOOL_OPTIONS=-Duser.home={self.folder} -XX:+UseSerialGC",
            f"BEAST_PACKAGE_PATH={self.package.parent}{os.sep}",
            *command,
        )
        return self.process.stdout + self.process.stderr

    def run_tool(self, *command):
        """One of BEAST's Java classes. Outside Debian's launcher, BEAST must be made a package."""
        folder = self.folder / "packages" / "BEAST.base"
        shutil.copytree("/usr/share/beast2-mcmc", folder)
        (folder / "lib").mkdir()
        shutil.copy(folder / "BEAST.base.jar", folder / "lib")
        self.java("java", "-cp", f"{JARS}:classes", *command)
        shutil.rmtree(folder)

    def add_test_classes(self):
        """As a second package."""
        folder = self.folder / "packages" / "Checks"
        sources = pathlib.Path(__file__).with_name("java")
        shutil.copytree(sources, folder)
        path = f"{JARS}:{self.package / 'lib' / 'stemcrown.jar'}"
        options = ["-Xlint:all,-path", "-Werror", "-cp", path, "-d", "classes"]
        self.call("javac", *options, *sources.glob("*.java"))
        (folder / "lib").mkdir()
        self.call("jar", "cf", folder / "lib" / "checks.jar", "-C", "classes", ".")

    def beast(self, name, *edits, fails=False, seed=1, mode="-overwrite"):
        """Runs an example after these substitutions. Returns its log, or the complaint."""
        text = (self.package / "examples" / f"{name}.xml").read_text()
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, text, flags=re.DOTALL)
            self.assertGreater(count, 0, pattern)
        self.write("run.xml", text)
        output = self.java("beast2-mcmc", mode, "-seed", seed, "run.xml")
        self.assertEqual("Exception" in output, fails, output)
        return output if fails else read_columns((self.folder / f"{name}.log").read_text())
