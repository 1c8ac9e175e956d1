package stemcrown.beast;

import beast.base.core.Citation;
import beast.base.core.Description;
import beast.base.core.Function;
import beast.base.core.Input;
import beast.base.evolution.tree.Node;
import beast.base.evolution.tree.Tree;
import beast.base.evolution.tree.TreeDistribution;
import beast.base.util.Randomizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

@Description("The birth-death prior with its calibrations, computed exactly (Didier 2019).")
@Citation(value = "Didier G (2019) Probabilities of tree topologies with temporal constraints and "
        + "diversification shifts.", year = 2019, firstAuthorSurname = "didier")
public class CalibratedBirthDeath extends TreeDistribution {
    public final Input<Function> birthInput =
            new Input<>("birth", "Births per lineage and unit of time.", Input.Validate.REQUIRED);
    public final Input<Function> deathInput = new Input<>("death", "Deaths, likewise; default 0.");
    public final Input<Function> samplingInput =
            new Input<>("sampling", "The fraction of living species in the tree; default 1.");
    public final Input<Double> originInput = new Input<>("origin",
            "The age at which one lineage starts. Without it, the root needs a calibration.", 0.0);
    public final Input<String> constructionInput = new Input<>("construction",
            "joint, or for a fixed topology conditioned.", "joint",
            new String[] {"joint", "conditioned"});
    public final Input<List<Calibration>> calibrationsInput =
            new Input<>("calibration", "What is known of the ages.", new ArrayList<>());

    /** Native priors for one topology and one set of rates. They are 0 if no ages fit. */
    private record Built(int[] parents, double[] rates, long prior, String refusal) {}

    // The current state and the last proposal. These depend on nothing but their keys, so BEAST has
    // nothing to store and restore.
    private final Built[] recent = new Built[2];
    private int[][] tips;
    private int[] fixedTopology;

    @Override
    public void initAndValidate() {
        checkTips();
        List<Calibration> calibrations = calibrationsInput.get();
        if (originInput.get() == 0 && calibrations.stream().noneMatch(Calibration::limitsRoot)) {
            throw new IllegalArgumentException(
                    "give an origin, or a calibration without a taxonset that has a max or a density");
        }
        tips = null;
    }

    Tree tree() {
        return (Tree) treeInput.get();
    }

    @Override
    public boolean canHandleTipDates() {
        return false;
    }

    @Override
    public double calculateLogP() {
        checkTips();
        Built built = built();
        boolean joint = constructionInput.get().equals("joint");
        if (!joint && fixedTopology != null && !Arrays.equals(fixedTopology, built.parents)) {
            throw new IllegalArgumentException(
                    "the topology moves, so set construction=\"joint\"");
        }
        logP = built.prior == 0 ? Double.NEGATIVE_INFINITY
                                : Native.logDensity(built.prior, Trees.ages(tree()), joint);
        return logP;
    }

    @Override
    public void accept() {
        if (fixedTopology == null && recent[0] != null) {
            fixedTopology = recent[0].parents;
        }
        super.accept();
    }

    @Override
    protected boolean requiresRecalculation() {
        return true;
    }

    /** Why no ages fit the current topology and rates; null if some do. */
    String refusal() {
        Built built = built();
        return built.prior == 0 ? built.refusal : null;
    }

    /** The native prior for the current topology and rates, until the next call. */
    long current() {
        return built().prior;
    }

    /** Redraws the ages at and below a node, or for null all ages. Returns the log Hastings ratio. */
    double redraw(Node top) {
        double[] uniforms = new double[(top == null ? tree().getRoot() : top).getInternalNodeCount()];
        Arrays.setAll(uniforms, i -> Randomizer.nextDouble());
        double[] ages = Trees.ages(tree());
        double logHastings = Native.redraw(current(), top == null ? -1 : top.getNr(), ages, uniforms);
        Trees.setAges(tree(), ages);
        return logHastings;
    }

    // An operator may move a tip at any step, so this is checked at every one.
    private void checkTips() {
        for (int v = 0; v < tree().getLeafNodeCount(); v++) {
            Node tip = tree().getNode(v);
            if (Math.abs(tip.getHeight()) > 1e-6 * tree().getRoot().getHeight()) {
                throw new IllegalArgumentException("CalibratedBirthDeath needs all tips at age 0, but "
                        + tip.getID() + " is at " + tip.getHeight()
                        + "; remove the tips' dates and their operators, or use another tree prior");
            }
        }
    }

    private static double valueOf(Input<Function> input, double fallback) {
        return input.get() == null ? fallback : input.get().getArrayValue();
    }

    private Built built() {
        int[] parents = Trees.parents(tree());
        double[] rates = {valueOf(birthInput, 1), valueOf(deathInput, 0), valueOf(samplingInput, 1)};
        Built found = null;
        for (Built own : recent) {
            if (own != null && Arrays.equals(own.parents, parents) && Arrays.equals(own.rates, rates)) {
                found = own;
            }
        }
        if (found == null) {
            found = build(parents, rates);
            if (recent[1] != null) {
                Native.destroy(recent[1].prior);
            }
        }
        if (found != recent[0]) {
            recent[1] = recent[0];
            recent[0] = found;
        }
        return found;
    }

    private Built build(int[] parents, double[] rates) {
        List<Calibration> calibrations = calibrationsInput.get();
        if (tips == null) {
            List<String> names = new ArrayList<>();
            for (int tip = 0; tip < tree().getLeafNodeCount(); tip++) {
                names.add(tree().getNode(tip).getID());
            }
            tips = calibrations.stream().map(own -> own.tipsIn(names)).toArray(int[][]::new);
        }
        long topology = 0;
        try {
            for (Built own : recent) {
                if (own != null && own.prior != 0 && Arrays.equals(own.parents, parents)) {
                    return new Built(parents, rates, withRates(own.prior, rates), "");
                }
            }
            int[] nodes = new int[tips.length];
            Arrays.setAll(nodes, i -> calibrations.get(i).nodeIn(parents, tips[i]));
            topology = Native.create(parents, nodes,
                    calibrations.stream().map(own -> own.density).toArray(String[]::new),
                    calibrations.stream().map(own -> own.numbers).toArray(double[][]::new),
                    originInput.get());
            return new Built(parents, rates, withRates(topology, rates), "");
        } catch (IllegalArgumentException refusal) {
            return new Built(parents, rates, 0, refusal.getMessage());
        } finally {
            Native.destroy(topology);
        }
    }

    private static long withRates(long prior, double[] rates) {
        return Native.withRates(prior, rates[0], rates[1], rates[2]);
    }
}
