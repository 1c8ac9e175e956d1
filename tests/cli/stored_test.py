"""What users stored with each release opens, whole, in this one."""

import json
import shutil

from program import BUILD, ROOT, ProgramTest

STORED = ROOT / "tests" / "cli" / "stored"


class StoredRuns(ProgramTest):
    def setUp(self):
        super().setUp()
        self.folders = []
        for release in STORED.glob("format*"):
            copy = shutil.copytree(release, self.folder / release.name)
            shutil.copy(BUILD / "examples/plugin/libexample_plugin.so", copy / "inputs/plugin.so")
            self.folders += sorted(path.parent for path in copy.glob("*/config.json"))
        self.assertGreater(len(self.folders), 10)

    def test_each_summary_reruns(self):
        for folder in self.folders:
            with self.subTest(folder.name):
                text = (folder / "out" / "summary.json").read_text()
                text = text.replace("/srv/study", str(folder.parent))
                self.stemcrown(json.loads(text)["command"], text)
