package stemcrown.beast;

import beast.base.core.BEASTObject;
import beast.base.core.Description;
import beast.base.core.Input;
import beast.base.evolution.alignment.TaxonSet;
import java.util.Arrays;
import java.util.List;

@Description("What is known of the age of the common ancestor of some taxa. Its parts multiply.")
public class Calibration extends BEASTObject {
    public final Input<TaxonSet> taxaInput =
            new Input<>("taxonset", "Tips whose common ancestor is meant; without it, the root.");
    public final Input<Boolean> stemInput =
            new Input<>("stem", "Whether the parent of that ancestor is meant.", false);
    public final Input<Double> minInput = new Input<>("min", "A hard minimum age.", 0.0);
    public final Input<Double> maxInput =
            new Input<>("max", "A hard maximum age.", Double.POSITIVE_INFINITY);
    public final Input<String> densityInput =
            new Input<>("density", "A type and its parameters, as in \"lognormal 1 0.5 12\".", "");

    String density;
    double[] numbers;

    @Override
    public void initAndValidate() {
        String[] words = densityInput.get().trim().split("[\\s,()]+");
        density = words[0];
        numbers = new double[words.length + 1];
        numbers[0] = minInput.get();
        numbers[1] = maxInput.get();
        for (int i = 1; i < words.length; i++) {
            numbers[i + 1] = Double.parseDouble(words[i]);
        }
        // Later, a refusal only rules out a topology, so mistakes must show here.
        Native.destroy(Native.create(new int[] {2, 2, -1}, new int[] {2}, new String[] {density},
                new double[][] {numbers}, 1e100));
    }

    boolean limitsRoot() {
        return taxaInput.get() == null && (!density.isEmpty() || Double.isFinite(numbers[1]));
    }

    int[] tipsIn(List<String> names) {
        if (taxaInput.get() == null) {
            return new int[0];
        }
        List<String> taxa = taxaInput.get().asStringList();
        int[] tips = taxa.stream().mapToInt(names::indexOf).distinct().toArray();
        if (Arrays.stream(tips).anyMatch(tip -> tip < 0) || tips.length < (stemInput.get() ? 1 : 2)) {
            throw new IllegalArgumentException(
                    "a calibration needs two tips of the tree, or one for a stem, but has " + taxa);
        }
        return tips;
    }

    /** -1 for the stem of the root. */
    int nodeIn(int[] parents, int[] tips) {
        int[] passes = new int[parents.length];
        for (int tip : tips) {
            for (int v = tip; v >= 0; v = parents[v]) {
                passes[v]++;
            }
        }
        int node = tips.length == 0 ? 0 : tips[0];
        while (tips.length == 0 ? parents[node] >= 0 : passes[node] < tips.length) {
            node = parents[node];
        }
        return stemInput.get() ? parents[node] : node;
    }
}
