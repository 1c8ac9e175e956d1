package stemcrown.beast;

import beast.base.core.Description;
import beast.base.core.Input;
import beast.base.evolution.tree.Tree;
import beast.base.inference.StateNode;
import beast.base.util.Randomizer;
import java.util.Arrays;
import java.util.List;

@Description("Draws the ages of a subtree from their exact conditional prior. It learns which clades "
        + "the data leave free enough for that, and gives its turns away if there are none.")
public class SubtreeRedraw extends PacedOperator {
    public final Input<CalibratedBirthDeath> priorInput =
            new Input<>("prior", "The prior to draw from.", Input.Validate.REQUIRED);
    public final Input<Double> wholeTreeInput = new Input<>("wholeTree",
            "The chance of redrawing the whole tree, whatever it has learned.", 0.0);

    // The memory starts with the number of tries, and the ages that one redraws on average. Then
    // come the tries and the successes of each kind of clade.
    private static final int TRIES = 0;
    private static final int GAIN = 1;
    private static final int FIRST_KIND = 2;
    // At this gain it takes half of its greatest share. An ordinary step gains about a tenth.
    private static final double FAIR_GAIN = 2;
    private static final double LEAST_SHARE = 0.002;
    private static final double GREATEST_SHARE = 0.5;

    private double[] memory;
    private int triedKind;
    private int triedAges;

    @Override
    public void initAndValidate() {
        if (!(wholeTreeInput.get() >= 0 && wholeTreeInput.get() <= 1)) {
            throw new IllegalArgumentException("wholeTree must lie from 0 to 1");
        }
        nameIfNameless(tree().getID());
        memory = new double[kindOf(0, 2 * tree().getLeafNodeCount())];
        memory[GAIN] = FAIR_GAIN;
    }

    private Tree tree() {
        return priorInput.get().tree();
    }

    // Clades come and go with the topology. So they are told apart by their first tip and the log of
    // their size, which keeps the table small.
    private int kindOf(int firstTip, int ages) {
        int sizeClass = 31 - Integer.numberOfLeadingZeros(ages);
        return FIRST_KIND + 2 * (sizeClass * tree().getLeafNodeCount() + firstTip);
    }

    @Override
    double usefulShare() {
        double worth = Math.pow(memory[GAIN] / FAIR_GAIN, 2);
        return LEAST_SHARE + GREATEST_SHARE * worth / (1 + worth);
    }

    @Override
    double ownProposal() {
        Tree tree = tree();
        int[] parents = Trees.parents(tree);
        int[] firstTips = new int[parents.length];
        int[] ages = new int[parents.length];
        double[] weights = new double[parents.length];
        Arrays.setAll(firstTips, v -> v);
        for (int v : Trees.postorder(parents)) {
            if (v >= tree.getLeafNodeCount()) {
                int kind = kindOf(firstTips[v], ++ages[v]);
                double chance = (memory[kind + 1] + 1 / Math.sqrt(ages[v])) / (memory[kind] + 1);
                weights[v] = Math.pow(ages[v] * chance, 2);
            }
            if (parents[v] >= 0) {
                ages[parents[v]] += ages[v];
                firstTips[parents[v]] = Math.min(firstTips[parents[v]], firstTips[v]);
            }
        }
        int node = Randomizer.nextDouble() < wholeTreeInput.get()
                ? tree.getRoot().getNr() : Randomizer.randomChoicePDF(weights);
        triedKind = kindOf(firstTips[node], ages[node]);
        triedAges = ages[node];
        tree.startEditing(this);
        return priorInput.get().redraw(tree.getNode(node));
    }

    @Override
    void learn(boolean accepted) {
        memory[triedKind]++;
        memory[triedKind + 1] += accepted ? 1 : 0;
        memory[GAIN] += ((accepted ? triedAges : 0) - memory[GAIN]) * 3 / (++memory[TRIES] + 30);
    }

    @Override
    double[] memory() {
        return memory;
    }

    @Override
    void recall(double[] stored) {
        memory = stored.length == memory.length ? stored : memory;
    }

    @Override
    public double getCoercableParameterValue() {
        return memory[GAIN];
    }

    @Override
    public List<StateNode> listStateNodes() {
        return List.of(tree());
    }
}
