package stemcrown.beast;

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
        for (Node tip : tree().getExternalNodes()) {
            if (tip.getHeight() > 1e-6 * tree().getRoot().getHeight()) {
                throw new IllegalArgumentException("all tips must be at age 0, but " + tip.getID()
                        + " is at " + tip.getHeight());
            }
        }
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
        Built built = built();
        boolean joint = constructionInput.get().equals("joint");
        if (!joint && fixedTopology != null && !Arrays.equals(fixedTopology, built.parents)) {
            throw new IllegalArgumentException(
                    "the topology moves, so set construction=\"joint\"");
        }
        logP = built.prior == 0 ? Double.NEGATIVE_INFINITY
                                : Native.logDensity(built.prior, ages(), joint);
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

    /** Redraws the ages at and below a node, or for null all ages. Returns the log Hastings ratio. */
    double redraw(Node top) {
        Built built = built();
        if (built.prior == 0) {
            throw new IllegalArgumentException("the tree cannot be dated: " + built.refusal);
        }
        double[] uniforms = new double[(top == null ? tree().getRoot() : top).getInternalNodeCount()];
        Arrays.setAll(uniforms, i -> Randomizer.nextDouble());
        double[] ages = ages();
        double logHastings = Native.redraw(built.prior, top == null ? -1 : top.getNr(), ages, uniforms);
        for (int v = tree().getLeafNodeCount(); v < ages.length; v++) {
            if (ages[v] != tree().getNode(v).getHeight()) {
                tree().getNode(v).setHeight(ages[v]);
            }
        }
        return logHastings;
    }

    private double[] ages() {
        double[] ages = new double[tree().getNodeCount()];
        Arrays.setAll(ages, v -> tree().getNode(v).getHeight());
        return ages;
    }

    private static double valueOf(Input<Function> input, double fallback) {
        return input.get() == null ? fallback : input.get().getArrayValue();
    }

    private Built built() {
        int[] parents = new int[tree().getNodeCount()];
        Arrays.setAll(parents,
                v -> tree().getNode(v).isRoot() ? -1 : tree().getNode(v).getParent().getNr());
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
