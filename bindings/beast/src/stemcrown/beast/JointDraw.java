package stemcrown.beast;

import beast.base.core.Description;
import beast.base.core.Input;
import beast.base.evolution.tree.Tree;
import beast.base.inference.StateNode;
import beast.base.util.Randomizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;

@Description("Draws all the ages of a tree at once, with the rates and the parameters of its relaxed "
        + "clocks. In its other turns it redraws many branch lengths. It finds the clocks and the priors by itself.")
public class JointDraw extends PacedOperator {
    public final Input<Tree> treeInput = new Input<>("tree", "The tree to date.", Input.Validate.REQUIRED);

    private static final int ROUNDS = 2;
    private static final double CHANCE_OF_AGES = 0.25;

    /** The size of one kind of proposal, from 0 to 1, which falls while too many are rejected. */
    private static final class Size {
        private final double target;
        private double tries;
        private double successes;
        private double log;

        Size(double target) {
            this.target = target;
        }

        void learn(boolean accepted) {
            successes += accepted ? 1 : 0;
            log = Math.max(-15, Math.min(0, log + ((accepted ? 1 : 0) - target) / Math.pow(++tries, 0.6)));
        }
    }

    // Terms that the kernel does not know lower this: at first to fewer rounds, then to shorter steps.
    private final Size ofAges = new Size(0.5);
    private final Size ofLengths = new Size(0.35);
    private Size tried; // Null if nothing was.
    private final LengthRedraw lengthRedraw = new LengthRedraw();
    private HostModel model;
    private int[] firstTopology;
    private boolean topologyMoves;

    @Override
    public void initAndValidate() {
        nameIfNameless(treeInput.get().getID());
    }

    // Its turns cost a whole likelihood, and most others only a path to the root. Under a free
    // topology it leaves those about two thirds of the time.
    @Override
    double usefulShare() {
        double tips = treeInput.get().getLeafNodeCount();
        return topologyMoves ? 1 / (1 + 2 * Math.max(1, tips / (3 * Math.log(tips)))) : 0.5;
    }

    @Override
    double ownProposal() {
        if (model == null) {
            model = new HostModel(treeInput.get(), allOperators()); // Only now is all linked.
        }
        int[] parents = Trees.parents(treeInput.get());
        firstTopology = firstTopology == null ? parents : firstTopology;
        topologyMoves |= !Arrays.equals(parents, firstTopology);
        double[] ages = Trees.ages(treeInput.get());
        double[][] lengths = model.clocks.stream().map(own -> own.lengths(parents, ages)).toArray(double[][]::new);
        tried = null;
        // A sampled ancestor has such a branch. No proposal of ours leads to one either.
        if (Arrays.stream(lengths).flatMapToDouble(Arrays::stream).anyMatch(length -> !(length > 0))) {
            return Double.NEGATIVE_INFINITY;
        }
        return Randomizer.nextDouble() < CHANCE_OF_AGES
                ? drawAges(parents, ages, lengths) : drawLengths(parents, ages, lengths);
    }

    private double drawAges(int[] parents, double[] ages, double[][] held) {
        List<HostClock> clocks = model.clocks;
        double[] lengths = Arrays.stream(held).flatMapToDouble(Arrays::stream).toArray();
        double[] parameters = clocks.stream()
                .flatMapToDouble(clock -> DoubleStream.of(clock.meanRate(), clock.variance())).toArray();
        List<DoubleUnaryOperator> terms = new ArrayList<>();
        clocks.forEach(clock -> terms.addAll(clock.terms()));
        int[] uses = terms.stream().mapToInt(term -> term == null ? 0 : 1).toArray();
        List<HostAges.Factor> factors = model.hostAges.factors();
        factors.forEach(factor -> terms.add(factor.logDensity()));
        // A law that is not lognormal is asked for every pair of ages, which is slow.
        double effort = Math.exp(ofAges.log) * (clocks.stream().allMatch(HostClock::isLognormal) ? ROUNDS : 1);
        double logHastings = Native.propose(model.hostAges.prior(), parents, model.hostAges.process(),
                factors.stream().mapToInt(HostAges.Factor::node).toArray(),
                factors.stream().mapToDouble(HostAges.Factor::spread).toArray(), uses,
                (index, x) -> terms.get(index).applyAsDouble(x), ages, lengths, parameters,
                (int) Math.max(1, Math.round(effort)), Math.min(1, effort), Randomizer.nextDouble());
        if (logHastings == Double.NEGATIVE_INFINITY) {
            return logHastings;
        }
        tried = ofAges;
        treeInput.get().startEditing(this);
        Trees.setAges(treeInput.get(), ages);
        for (int g = 0; g < clocks.size(); g++) {
            logHastings += clocks.get(g).setParameters(parameters[2 * g], parameters[2 * g + 1]);
            for (int v = 0; v < parents.length; v++) {
                if (parents[v] >= 0) {
                    clocks.get(g).setLength(v, lengths[g * parents.length + v], ages[parents[v]] - ages[v]);
                }
            }
        }
        return logHastings;
    }

    private double drawLengths(int[] parents, double[] ages, double[][] held) {
        int g = Randomizer.nextInt(held.length);
        HostClock clock = model.clocks.get(g);
        double[] lengths = held[g].clone();
        double logHastings = lengthRedraw.propose(parents, ages, lengths, g, held.length, clock.meanRate(),
                clock.variance(), Math.exp(ofLengths.log), isLearning());
        for (int v = 0; v < parents.length; v++) {
            if (lengths[v] != held[g][v]) {
                tried = ofLengths;
                clock.setLength(v, lengths[v], ages[parents[v]] - ages[v]);
            }
        }
        return logHastings;
    }

    @Override
    void learn(boolean accepted) {
        if (tried != null) {
            tried.learn(accepted);
        }
    }

    @Override
    double[] memory() {
        return DoubleStream.concat(DoubleStream.of(ofAges.tries, ofAges.successes, ofAges.log,
                ofLengths.tries, ofLengths.successes, ofLengths.log),
                lengthRedraw.memory()).toArray();
    }

    @Override
    void recall(double[] memory) {
        int at = 0;
        for (Size size : List.of(ofAges, ofLengths)) {
            size.tries = memory[at++];
            size.successes = memory[at++];
            size.log = memory[at++];
        }
        lengthRedraw.recall(memory, at);
    }

    @Override
    public double getCoercableParameterValue() {
        return Math.exp(ofAges.log);
    }

    @Override
    public String getPerformanceSuggestion() {
        return String.format("Draws of the ages: %.0f%% accepted. Lengths: %.0f%% at a time.",
                100 * ofAges.successes / Math.max(1, ofAges.tries), 100 * Math.exp(ofLengths.log));
    }

    // It moves only those parameters that have another operator too.
    @Override
    public List<StateNode> listStateNodes() {
        return List.of(treeInput.get());
    }
}
