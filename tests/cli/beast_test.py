"""The BEAST 2 package, in the real BEAST."""

import json
import re

from beast import BeastTest
from program import DATA, ROOT, SIGMAS, clade, disagreement, five_tips, mean_and_error

WITHOUT_OURS = ('<operator spec="stemcrown.beast.JointDraw".*?/>', "")
FIXED_TOPOLOGY = ('<operator spec="(Exchange|WilsonBalding)".*?/>', "")
BRIEF = (r'chainLength="\d+"', 'chainLength="5000"')
PAIR = '<taxonset spec="TaxonSet"><taxon id="Galor" spec="Taxon"/></taxonset>'


def tree_prior(text):
    return (
        '<distribution id="treePrior".*?/>',
        f'<distribution tree="@tree" {text}</distribution>',
    )


BIRTH_DEATH = (
    'spec="BirthDeathGernhard08Model" birthDiffRate="@birth" relativeDeathRate="0.4" '
    'sampleProbability="0.3" '
)
EXACT_PRIOR = tree_prior(
    'spec="stemcrown.beast.CalibratedBirthDeath" birth="@birth" death="0.01">'
    '<calibration spec="stemcrown.beast.Calibration" density="gamma 30 0.5"/>'
)
# It has rates and a law of its own, and shares the mean, which JointDraw must then leave alone.
SECOND_CLOCK = [
    ("</state>", '<stateNode id="more" spec="RealParameter" value="1" dimension="10"/></state>'),
    (
        '(<distribution id="likelihood")',
        '<distribution spec="Prior" x="@more"><distr id="other" spec="Gamma" alpha="4" '
        'beta="0.25"/></distribution><distribution spec="TreeLikelihood" data="@gene" tree="@tree">'
        '<siteModel spec="SiteModel"><substModel spec="JukesCantor"/></siteModel><branchRateModel '
        'spec="UCRelaxedClockModel" tree="@tree" clock.rate="@mean" rates="@more" distr="@other"/>'
        r"</distribution>\1",
    ),
    ("<logger", '<operator spec="ScaleOperator" parameter="@more" weight="15"/><logger'),
]


class StatisticalBeastPrior(BeastTest):
    def test_without_data_the_ages_are_those_of_the_exact_prior(self):
        own_calibration = (
            "(</distribution>\\s*)(</distribution>)",
            r'\1<distribution spec="MRCAPrior" tree="@tree" taxonset="@AC">'
            r'<distr spec="beast.base.inference.'
            r'distribution.Normal" mean="40" sigma="10"/></distribution>\2',
        )
        root = {"node": "root", "density": {"type": "soft_uniform", "min": 90, "max": 110}}
        for edits, more in (
            ([], {"min": 0}),
            ([own_calibration], {"density": {"type": "normal", "mean": 40, "sd": 10}}),
        ):
            log = self.beast("prior", *edits)
            exact = self.stemcrown(
                "prior",
                five_tips(
                    clade("AB", min=10, max=30),
                    clade("AC", **more),
                    root=root,
                    tree_prior={"birth": 0.05, "death": 0.02, "sampling": 0.5},
                ),
            )
            for column, name in (
                ("mrca.age(AB)", "AB"),
                ("mrca.age(AC)", "AC"),
                ("tree.height", "root"),
            ):
                mean, error = mean_and_error(log[column])
                self.assertAlmostEqual(mean, exact.node(name)["mean"], delta=SIGMAS * error)

    def test_four_free_tips_are_balanced_one_time_in_three(self):
        edits = [
            (r"\(\(\(\(A(.*?):1,E:4\)", r"(((A\1"),
            ('<taxon id="E" spec="Taxon"/>', ""),
            ("20000", "150000"),
            (
                '<calibration spec="Calibration" min="10" max="30">(.*?)</calibration>',
                r'<calibration spec="Calibration">\1</calibration>',
            ),
            (
                "<logger",
                '<operator spec="Exchange" tree="@tree" weight="1"/>'
                '<operator spec="WilsonBalding" tree="@tree" weight="1"/>'
                '<logger fileName="prior.trees" logEvery="10" mode="tree">'
                '<log idref="tree"/></logger><logger',
            ),
        ]
        self.assertIn('construction="joint"', self.beast("prior", *edits, fails=True))
        self.beast("prior", *edits, ("conditioned", "joint"))
        trees = [
            line
            for line in (self.folder / "prior.trees").read_text().splitlines()
            if line.startswith("tree ")
        ]
        mean, error = mean_and_error([len(re.findall(r"\([^()]*\)", tree)) == 2 for tree in trees])
        self.assertAlmostEqual(mean, 1 / 3, delta=SIGMAS * error)
        self.assertLess(error, 0.01)

    def test_with_data_and_a_free_topology_the_operator_changes_no_posterior(self):
        ours = self.beast("sequences")
        shapes = {
            re.sub(r"[^(),]", "", line)
            for line in (self.folder / "sequences.trees").read_text().splitlines()
            if line.startswith("tree ")
        }
        self.assertGreater(len(shapes), 3)
        theirs = self.beast("sequences", ('<operator spec="SubtreeRedraw".*?/>', ""))
        self.assertLess(disagreement(ours, theirs), SIGMAS)


class StatisticalBeastJointDraw(BeastTest):
    def test_it_changes_no_posterior_unless_its_ratio_is_wrong(self):
        self.add_test_classes()
        for topology in ([], [FIXED_TOPOLOGY]):
            theirs = self.beast("relaxed", *topology, WITHOUT_OURS, ("400000", "800000"))
            self.assertLess(disagreement(self.beast("relaxed", *topology), theirs), SIGMAS)
            wrong = ("stemcrown.beast.JointDraw", "checks.WrongDraw")
            self.assertGreater(
                disagreement(self.beast("relaxed", *topology, wrong), theirs), SIGMAS
            )

    def test_nor_with_a_prior_that_it_does_not_know_and_a_second_clock(self):
        coalescent = (
            '<distribution id="treePrior".*?/>',
            '<distribution spec="beast.base.evolution.tree.coalescent.Coalescent"><treeIntervals '
            'spec="TreeIntervals" tree="@tree"/><populationModel popSize="20" '
            'spec="beast.base.evolution.tree.coalescent.ConstantPopulation"/></distribution>',
        )
        edits = [coalescent, *SECOND_CLOCK]
        ours = self.beast("relaxed", *edits, ("400000", "150000"))
        self.assertIn("2 clocks, no tree prior that it knows", self.process.stdout)
        self.assertLess(disagreement(ours, self.beast("relaxed", *edits, WITHOUT_OURS)), SIGMAS)


class BeastJointDraw(BeastTest):
    def test_the_line_in_the_manual_is_that_of_the_example(self):
        (line,) = re.findall(r"```xml\n(.*)", (ROOT / "docs" / "beast.md").read_text())
        self.assertIn(line, (self.package / "examples" / "relaxed.xml").read_text())

    def test_every_draw_of_the_ages_is_accepted_under_the_priors_that_it_knows(self):
        stem = (
            '(<distribution id="calibration")',
            f'<distribution spec="MRCAPrior" tree="@tree" useOriginate="true">{PAIR}'
            r'<distr spec="Normal" mean="35" sigma="3"/></distribution>\1',
        )
        for edits in (
            [stem, *SECOND_CLOCK],
            [tree_prior(BIRTH_DEATH + ">")],
            [tree_prior(BIRTH_DEATH + 'conditionalOnRoot="true">')],
            [tree_prior(BIRTH_DEATH + 'originHeight="70">')],
            [EXACT_PRIOR],
        ):
            self.beast("relaxed", BRIEF, *edits)
            self.assertIn("Draws of the ages: 100% accepted", self.process.stdout, edits)

    def test_a_seed_fixes_the_run_and_a_resumed_one_keeps_what_was_learned(self):
        def tries():
            state = (self.folder / "run.xml.state").read_text().split("<!--")[1].split("-->")[0]
            (ours,) = [entry for entry in json.loads(state)["operators"] if "memory" in entry]
            self.assertGreater(len(ours["memory"]), 50)
            return ours["memory"][0]

        log = self.beast("relaxed", BRIEF, *SECOND_CLOCK)
        self.assertEqual(self.beast("relaxed", BRIEF, *SECOND_CLOCK), log)
        before = tries()
        self.beast("relaxed", BRIEF, *SECOND_CLOCK, mode="-resume")
        self.assertGreater(tries(), 1.5 * before)

    def test_a_parameter_whose_operators_have_no_weight_stays_fixed(self):
        log = self.beast("relaxed", BRIEF, (r'("@(mean|sd)"[^<>]*) weight="3"', r'\1 weight="0"'))
        self.assertEqual((set(log["mean"]), set(log["sd"])), ({0.002}, {0.4}))

    def test_tips_may_have_any_age(self):
        walker = (
            "<logger",
            '<operator spec="TipDatesRandomWalker" tree="@tree" taxonset="@pair" windowSize="1" '
            'weight="1"/><logger',
        )
        self.beast("relaxed", BRIEF, walker)
        self.assertIn("Draws of the ages: 100% accepted", self.process.stdout)

    def test_it_names_what_is_wrong_with_a_clock(self):
        normalised = ('id="clock"', 'id="clock" normalize="true"')
        self.assertIn("clock: it has normalize", self.beast("relaxed", normalised, fails=True))


class BeastContracts(BeastTest):
    def test_a_start_that_conflicts_is_tried_again_and_the_run_resumes(self):
        random_start = (
            '<init spec="ExactStart"',
            '<init spec="beast.base.evolution.tree.coalescent.RandomTree" initial="@tree" '
            'taxa="@gene"><populationModel popSize="1" '
            'spec="beast.base.evolution.tree.coalescent.ConstantPopulation"/></init>'
            '<init spec="ExactStart"',
        )
        retries = 0
        for seed in range(1, 6):
            self.beast("sequences", BRIEF, random_start, seed=seed)
            retries += self.process.stderr.count("no ages fit this starting topology")
        self.assertGreater(retries, 0)
        self.beast("sequences", BRIEF, random_start, mode="-resume")

    def test_a_tip_that_moves_is_an_error(self):
        walker = (
            "<logger",
            '<operator spec="TipDatesRandomWalker" tree="@tree" taxonset="@pair" windowSize="1" '
            'weight="1"/><logger',
        )
        self.assertIn("all tips at age 0", self.beast("sequences", BRIEF, walker, fails=True))

    def test_the_redraw_gives_away_the_turns_that_strong_data_would_reject(self):
        strong = (r'value="([ACGT]{70})"', lambda row: f'value="{row[1] * 300}"')
        self.beast(
            "sequences", ("300000", "40000"), strong, ('weight="3"/>(.*)', r'weight="999"/>\1')
        )
        row = re.search(r"SubtreeRedraw\S* +\S+ +(\d+) +(\d+)", self.process.stdout)
        self.assertLess(int(row[1]) + int(row[2]), 1000)

    def test_the_zip_is_healthy_and_needs_no_library_of_ours(self):
        checker = ["beastfx.app.tools.PackageHealthChecker", "-package", "Stemcrown"]
        self.run_tool(*checker, "-namespace", "stemcrown", "-output", "report")
        lines = (self.folder / "report").read_text().splitlines()
        harmless = "=*$|Checking|Done|Observation|More information|http|.*OK"
        self.assertEqual(
            [line for line in lines if not re.match(harmless, line)],
            ["All 3 example XML files parse"],
        )
        linked = self.call("ldd", self.package / "lib" / "libstemcrown_jni.so").stdout
        outside = [line.split()[0] for line in linked.splitlines() if str(self.package) not in line]
        self.assertEqual([name for name in outside if re.search("fmt|hwy|stemcrown", name)], [])

    def test_beauti_writes_a_file_that_runs(self):
        self.add_test_classes()
        records = [record.split() for record in (DATA / "gene1.fasta").read_text().split(">")[1:]]
        matrix = "\n".join(f"{name} {''.join(row)}" for name, *row in records)
        self.write(
            "gene.nex",
            f"#NEXUS\nbegin data;\ndimensions ntax={len(records)} nchar={len(records[0][1])};\n"
            f"format datatype=dna;\nmatrix\n{matrix}\n;\nend;\n",
        )
        standard = "/usr/share/beast2-mcmc/fxtemplates/Standard.xml"
        self.run_tool("checks.Clicks", standard, "gene.nex", "made.xml")
        made = (self.folder / "made.xml").read_text()
        self.assertNotIn("YuleModel", made)
        self.write("made.xml", re.sub(*BRIEF, made))
        self.assert_mentions(
            self.java("beast2-mcmc", "-seed", 1, "made.xml"),
            "JointDraw: 1 clocks, CalibratedBirthDeath",
            "Draws of the ages: 100% accepted",
            "StemcrownSubtreeRedraw.t:gene",
            "StemcrownDeathScaler.t:gene",
        )
