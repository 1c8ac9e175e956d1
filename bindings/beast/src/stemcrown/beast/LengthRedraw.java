package stemcrown.beast;

import beast.base.util.Randomizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;

/**
 * Redraws many branch lengths of one clock at once, at fixed ages. The kernel keeps the lengths, and
 * BEAST's own operators change one at a time, so without this those would set the pace.
 */
final class LengthRedraw {
    // A branch is known by the tips on either side of it, so that it outlasts changes of topology.
    private final Map<Long, BranchEvidence> evidence = new LinkedHashMap<>();
    private static final int MOST_KEPT_PER_BRANCH = 8;
    private static final long KEYS = 1L << 52; // Each fits in a double, for the state file.
    private static final int FIRST_CENSUS = 100;
    private static final double LEAST_PRESENCE = 0.05;
    private double calls;
    private double lastCensus;

    /** The root's two branches are one to the sequences. Elsewhere `twin` is the node itself. */
    private record Branch(int node, int twin, BranchEvidence evidence, double x, double clockMean,
            double clockPrecision) {}

    /**
     * Changes this part of the lengths that it knows well enough, and learns from them all if asked.
     * Returns the log Hastings ratio for the rates, or minus infinity if it knows none.
     */
    double propose(int[] parents, double[] ages, double[] lengths, int clock, int clockCount,
            double meanRate, double variance, double part, boolean learns) {
        // Rare branches make room, but ever more seldom, so that the proposal settles.
        if (learns && ++calls >= 2 * lastCensus + FIRST_CENSUS * clockCount) {
            double least = LEAST_PRESENCE * (calls - lastCensus) / clockCount;
            evidence.values().removeIf(branch -> branch.census() < least);
            lastCensus = calls;
        }
        int room = MOST_KEPT_PER_BRANCH * clockCount * parents.length;
        List<Branch> all = branches(parents, ages, lengths, clock, Math.log(meanRate) - variance / 2, variance, room);
        List<Branch> known = new ArrayList<>(all);
        known.removeIf(branch -> !branch.evidence.isKnown());
        double logHastings = known.isEmpty() ? Double.NEGATIVE_INFINITY : 0;
        for (int i = 0; i < part * known.size(); i++) {
            Collections.swap(known, i, i + Randomizer.nextInt(known.size() - i));
            Branch branch = known.get(i);
            BranchEvidence.Draw draw = branch.evidence.redraw(branch.x, branch.clockMean, branch.clockPrecision);
            logHastings += draw.logRatio();
            for (int v : branch.node == branch.twin ? new int[] {branch.node} : new int[] {branch.node, branch.twin}) {
                lengths[v] *= Math.exp(draw.x() - branch.x);
                logHastings += draw.x() - branch.x; // The Jacobian of scaling its rate.
            }
        }
        if (learns) {
            all.forEach(branch -> branch.evidence.observe(branch.x, branch.clockMean, branch.clockPrecision));
        }
        return logHastings;
    }

    private List<Branch> branches(int[] parents, double[] ages, double[] lengths, int clock,
            double meanLogRate, double variance, int room) {
        long[] keys = new long[parents.length];
        SplittableRandom hash = new SplittableRandom(clock);
        Arrays.setAll(keys, v -> v <= parents.length / 2 ? hash.nextLong(KEYS) : 0);
        int[] order = Trees.postorder(parents);
        int root = order[order.length - 1];
        int last = order[order.length - 2];
        Arrays.stream(order).filter(v -> v != root).forEach(v -> keys[parents[v]] ^= keys[v]);
        List<Branch> found = new ArrayList<>();
        for (int v : Arrays.copyOf(order, order.length - 2)) {
            int twin = parents[v] == root ? last : v;
            double excess = Math.log(lengths[v] / (ages[parents[v]] - ages[v])) - meanLogRate;
            double x = Math.log(lengths[v]);
            if (twin != v) {
                excess = (excess + Math.log(lengths[twin] / (ages[root] - ages[twin])) - meanLogRate) / 2;
                x = Math.log(lengths[v] + lengths[twin]);
            }
            long key = Math.min(keys[v], keys[v] ^ keys[root]);
            BranchEvidence own = evidence.get(key);
            if (own == null) {
                own = new BranchEvidence(new double[BranchEvidence.SIZE]);
                if (evidence.size() < room) {
                    evidence.put(key, own);
                }
            }
            found.add(new Branch(v, twin, own, x, x - excess, (twin == v ? 1 : 2) / variance));
        }
        return found;
    }

    DoubleStream memory() {
        DoubleStream entries = evidence.entrySet().stream().flatMapToDouble(entry ->
                DoubleStream.concat(DoubleStream.of(entry.getKey()), Arrays.stream(entry.getValue().moments)));
        return DoubleStream.concat(DoubleStream.of(calls, lastCensus), entries);
    }

    void recall(double[] memory, int first) {
        calls = memory[first];
        lastCensus = memory[first + 1];
        for (int at = first + 2; at < memory.length; at += 1 + BranchEvidence.SIZE) {
            evidence.put((long) memory[at],
                    new BranchEvidence(Arrays.copyOfRange(memory, at + 1, at + 1 + BranchEvidence.SIZE)));
        }
    }
}
